package secret

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/cordon-ci/cordon/internal/filter"
)

// These match a name in the form that normalize gives it.
var (
	// A word may end in one of the first kind, as PGPASSWORD does. The second kind
	// must be whole, so that MONKEY and BYPASS don't count.
	secretName = regexp.MustCompile(
		`(token|secrets?|password|passwd|passphrase|credentials?|(api|access|secret|private)key|sshpass)\d*(_|$)|` +
			`(^|_)(key|pass|auth|authorization|pat|jwt|creds)\d*(_|$)|_(pwd|psw)$`)
	// harmlessName is about a secret, or about another kind of key or token.
	harmlessName = regexp.MustCompile(
		`^no_|_(file|path|dir|sock|name|user|username|type|mode|method|limit|len|length|size|count)$|` +
			`(^|_)(sort|cache|primary|foreign|partition|public|config)_key|(^|_)(pad|bos|eos|unk)_token`)
	wordBoundary = regexp.MustCompile(`([a-z])([A-Z])`)
)

// normalize turns --api-token, apiToken and API_TOKEN into api_token.
func normalize(name string) string {
	name = wordBoundary.ReplaceAllString(strings.TrimLeft(name, "-"), "${1}_$2")
	return strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToLower(name))
}

func looksSecret(name string) bool {
	name = normalize(name)
	return secretName.MatchString(name) && !harmlessName.MatchString(name)
}

// isNamed reports whether the user has said that this name's value is a secret.
func (s *Set) isNamed(name string) bool {
	return slices.ContainsFunc(s.named, func(glob string) bool { return filter.Glob(normalize(glob), normalize(name)) })
}

// To mask a short or common value wherever it occurs would ruin a log, and would
// give the value away by the words that go missing.
const (
	shortestSecret      = 4 // a shorter value is a setting, such as 1 or off
	shortestDistinctive = 6
	shortestPlainWord   = 9 // which leaves out "postgres", "password" and "changeme"
)

var (
	switchValue = regexp.MustCompile(`(?i)^(true|false|none|null|auto|default|enabled|disabled)$`)
	plainWord   = regexp.MustCompile(`^([A-Z]?[a-z]+|[A-Z]+|[\d.]+)$`)
)

// isSetting reports whether a value is no secret, whatever its name.
func isSetting(value string) bool {
	return len(value) < shortestSecret || switchValue.MatchString(value)
}

// isChoice reports whether a name that has other meanings is given an ordinary word, as in --pass=forward.
func isChoice(name, value string) bool {
	ambiguous := slices.Contains([]string{"key", "pass", "auth"}, normalize(name))
	return ambiguous && plainWord.MatchString(value) && !isDistinctive(value)
}

// isFile reports whether a value only says where a secret is, or is a target that follows a switch.
func isFile(value string) bool {
	path, _, _ := strings.Cut(value, "::")
	_, err := os.Stat(path)
	return err == nil
}

// isDistinctive reports whether the value is unlikely to be in a text by chance.
func isDistinctive(value string) bool {
	if plainWord.MatchString(value) {
		return len(value) >= shortestPlainWord
	}
	return len(value) >= shortestDistinctive
}
