package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// A wheel's name, a Go module's tag and a conda package all take this form.
func TestThePackagesHaveTheProgramsVersion(t *testing.T) {
	if !regexp.MustCompile(`^\d+\.\d+\.\d+$`).MatchString(version()) {
		t.Errorf("the version is %q", version())
	}
	recipe, err := os.ReadFile("../../ci/package/recipe.yaml")
	must(t, err)
	if !strings.Contains(string(recipe), `version: "`+version()+`"`) {
		t.Errorf("ci/package/recipe.yaml does not have version %s", version())
	}
}
