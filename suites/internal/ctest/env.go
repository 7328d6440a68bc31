package ctest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/suites/internal/framework"
)

// environment returns base as ENVIRONMENT and ENVIRONMENT_MODIFICATION leave it.
func (p *properties) environment(base []string) ([]string, error) {
	// Those of a ctest that runs cordon describe other resources than ours.
	env := slices.DeleteFunc(slices.Clone(base), func(pair string) bool { return strings.HasPrefix(pair, resourcePrefix) })
	for _, pair := range p.Env {
		name, _, set := strings.Cut(pair, "=")
		if env = framework.Without(env, name); set {
			env = append(env, pair)
		}
	}
	unmodified := slices.Clone(env)
	for _, change := range p.EnvChanges {
		name, rest, _ := strings.Cut(change, "=")
		op, operand, _ := strings.Cut(rest, ":")
		value, _ := framework.Lookup(env, name)
		set := true
		switch op {
		case "set":
			value = operand
		case "unset":
			set = false
		case "reset":
			value, set = framework.Lookup(unmodified, name)
		case "string_append", "path_list_append", "cmake_list_append":
			value += separator(op, value) + operand
		case "string_prepend", "path_list_prepend", "cmake_list_prepend":
			value = operand + separator(op, value) + value
		default:
			return nil, fmt.Errorf("ENVIRONMENT_MODIFICATION %q has no operation that ctest knows", change)
		}
		if env = framework.Without(env, name); set {
			env = append(env, name+"="+value)
		}
	}
	return env, nil
}

// separator returns what the operation puts between value and its operand.
func separator(op, value string) string {
	switch {
	case value == "", strings.HasPrefix(op, "string"):
		return ""
	case strings.HasPrefix(op, "path"):
		return ":"
	}
	return ";"
}

// libraryPath returns the folders that the properties put into LD_LIBRARY_PATH.
func (p *properties) libraryPath() string {
	env, _ := p.environment(nil) // the test's command has the error
	path, _ := framework.Lookup(env, "LD_LIBRARY_PATH")
	return path
}
