package config

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestMistakesInAFileOfOverrides(t *testing.T) {
	t.Chdir(t.TempDir())
	for text, want := range map[string]string{
		"overrides: [{filter: a, xfail: true}]":                   "more.yaml:1: override: xfail takes the reason",
		"overrides: [{filter: a, xfail: why, skip: why}]":         "both xfail",
		"overrides: [{filter: a, xfail: why, expires: 1/2/2027}]": `"1/2/2027" is not a date`,
		"overrides: [{xfail: why}]":                               "it needs a filter",
		"overrides: [{filter: a, env: {PATH: {}}}]":               "PATH needs a value, or prepend or append",
		"overrides: [{filter: a, env: {PATH: {prefix: bin}}}]":    `unknown key "prefix"`,
		"overrides: [{filter: a, env: {PATH: [a, b]}}]":           "PATH: expected a single value",
		"overrides: [{filter: [], tool: memcheck, xfail: why}]":   "is an empty list",
		"overrides: [{filter: , gpu-model: T4, xfail: why}]":      "is an empty list",
		"overrides: [{filter: a, gpu-model: [], xfail: why}]":     "is an empty list",
		"suites: {}":                `unknown key "suites"`,
		"- {filter: a, xfail: why}": "not a list",
	} {
		if err := os.WriteFile("more.yaml", []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		_, err := Resolve(map[string][]string{"overrides": {"more.yaml"}}, func(string) string { return "" })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestAnOverrideAppliesOnItsLastDay(t *testing.T) {
	o, evening := Override{Expires: "2027-06-30"}, time.Date(2027, 6, 30, 23, 59, 0, 0, time.UTC)
	if o.Expired(evening) || !o.Expired(evening.Add(time.Minute)) {
		t.Error("it does not expire at the end of its day")
	}
}
