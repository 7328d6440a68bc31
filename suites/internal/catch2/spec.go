package catch2

import (
	"fmt"
	"regexp"
	"strings"
)

// spec selects one test, less the others that its wildcards match.
func (p *program) spec(a address) string {
	name := a.name
	pattern := patternFor(name)
	spec := quote(pattern) + a.tags
	if !strings.Contains(pattern, "*") {
		return spec
	}
	for _, listed := range p.listed {
		other := addressOf(listed).name
		if matches(pattern, other) && !matches(patternFor(other), name) {
			spec += "~" + quote(patternFor(other))
		}
	}
	return spec
}

// patternFor returns the narrowest pattern for a name. No escape takes the
// meaning from a leading "exclude:", nor from a "*" at either end.
func patternFor(name string) string {
	if strings.HasPrefix(name, "exclude:") {
		return "*" + name[1:]
	}
	return name
}

func matches(pattern, name string) bool {
	pattern, anyHead := strings.CutPrefix(strings.ToLower(pattern), "*")
	pattern, anyTail := strings.CutSuffix(pattern, "*")
	switch name = strings.ToLower(name); {
	case anyHead && anyTail:
		return strings.Contains(name, pattern)
	case anyHead:
		return strings.HasSuffix(name, pattern)
	case anyTail:
		return strings.HasPrefix(name, pattern)
	}
	return name == pattern
}

var special = regexp.MustCompile(`[\\,\[\]"~*]`)

func quote(pattern string) string {
	return fmt.Sprintf(`"%s"`, special.ReplaceAllString(pattern, `\$0`))
}
