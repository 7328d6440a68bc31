// Package schema holds the JSON Schemas of the files that users write. After a
// change to those files' keys, "go test ./schema -update" writes them anew.
package schema

import _ "embed"

// Config describes cordon.yaml.
//
//go:embed config.schema.json
var Config string

// Suppressions describes a file of suppression rules.
//
//go:embed suppressions.schema.json
var Suppressions string
