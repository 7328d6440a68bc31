package schema

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/ranks"
	"github.com/cordon-ci/cordon/internal/yamlfile"
	"github.com/cordon-ci/cordon/suites"
)

var count = node{"type": "integer", "minimum": 0}

var notes = map[string]map[string]node{
	"File": {
		"suites":    about("Named sets of tests. Without a target, cordon runs them all."),
		"profiles":  about("Named sets of flags, for --profile. The one named default applies to every run."),
		"overrides": about("Changes to how the tests that they match are run."),
		"tools":     about("Settings for each of the sanitizer's tools.").with(node{"propertyNames": node{"enum": checkers.All.Choices()}}),
		"kernels":   about("Globs of the programs and libraries whose kernels are the project's own."),
		"slurm":     about("How --slurm submits its job array."),
	},
	"Suite": {
		"kind":     about("The framework. Detected if absent.").with(node{"enum": suites.Kinds()}),
		"paths":    about("Programs, pytest files or folders, CMake build folders, or globs, relative to this file. ${NAME} is a variable's value."),
		"list":     about("In place of paths: a command that prints the name of each case on a line."),
		"run":      about("With list: a command that runs one case, with {case} for its name."),
		"outcomes": about("With list: for each status, a regular expression for what run prints if it exits with 0.").with(node{"propertyNames": node{"enum": []string{"passed", "skipped", "xfailed"}}}),
		"marker":   about("Only the tests that this expression selects, as for -m."),
		"python":   about("The interpreter for its tests, in place of --python."),
		"command":  about("In place of paths: a shell line, or a program and its arguments, that is one test."),
		"args":     about("Arguments for each test program."),
		"env":      about("Environment variables for each test."),
		"dir":      about("The working folder, relative to this file."),
		"matrix":   about("Environment variables with several values. Each test runs under every combination."),
		"build":    about("A shell line to run before the tests are listed."),
		"wrap":     about("A command to put before each test program."),
		"ranks":    about("How many processes each test is."),
		"launcher": about("The command that starts the ranks, with {ranks} for their number. By default, mpiexec -n {ranks}."),
		"whole":    about("Globs for the ctest entries that are not to be split into their cases."),
		"gpu":      about("What each test needs: none, any, whole, per-rank, a number of GPUs, a share such as 30%, or memory such as 8GiB."),
		"timeout":  about("The time that each test may take; 0 for no limit."),
		"isolate":  about("Which of its tests share a process, in place of --isolate."),
		"jobs":     about("The most of its tests that run at a time; 0 for no limit but --jobs."),
		"lock":     about("Names of what its tests can't share. No two tests with one lock run at once."),
	},
	"Override": {
		"marker":       about("The tests to change, as for -m."),
		"tool":         about("Change tests only under these tools of the sanitizer.").with(listOf(node{"enum": checkers.All.Choices()})),
		"gpu-model":    about("Change tests only in a run on one of these GPUs, each given by words of its name, such as H100."),
		"lock":         about("Names of what the tests can't share. No two tests with one lock run at once."),
		"ranks":        about("How many processes each of the tests is."),
		"serial":       about("Run nothing beside each of the tests."),
		"retries":      about("How many more times a failing test runs, in place of --retries."),
		"isolate":      about("Which of the tests share a process, in place of --isolate."),
		"filter":       about(`The tests to change, as for --filter. "*" is all of them.`),
		"timeout":      about("The time that each test may take; 0 for no limit."),
		"args":         about("More arguments for the test program."),
		"env":          about("More environment variables."),
		"skip":         about("Skip the tests, for this reason.").with(node{"type": "string", "minLength": 1}),
		"skip-tools":   about("The sanitizer's tools not to run the tests under.").with(listOf(node{"enum": checkers.All.Choices()})),
		"keep-pools":   about("Leave memory pools on under the guard and the sanitizer."),
		"guard":        about("Run the tests under the guard, or without it, whatever --guard says."),
		"tool-args":    about("More arguments for compute-sanitizer, for these tests alone."),
		"xfail":        about("The tests are known to fail, for this reason.").with(node{"type": "string", "minLength": 1}),
		"link":         about("Where to read more, such as a bug report."),
		"expires":      about("The last day on which the override applies.").with(matching(`^[0-9]{4}-[0-9]{2}-[0-9]{2}$`)),
		"expect-fault": about("The tests cause a GPU fault on purpose."),
		"gpu":          about("What each test needs: none, any, whole, per-rank, a number of GPUs, a share such as 30%, or memory such as 8GiB."),
	},
	"Variable": {
		"prepend":   about("Text to put before the value that the variable would otherwise have."),
		"append":    about("Text to put after that value."),
		"separator": about("What stands between the parts. A colon if absent."),
	},
	"Tool": {
		"timeout-multiplier": about("How many times its usual timeout a test gets. 10 if absent, or 30 for racecheck."),
		"args":               about("More arguments for compute-sanitizer."),
	},
	"Cluster": {
		"shards":    about("The number of tasks in the array."),
		"partition": about("The partition to submit to."),
		"gpus":      about("The number of GPUs for each task."),
		"time":      about("The time limit of each task."),
		"options":   about("More arguments for sbatch."),
		"resubmits": about("How often what a lost task left undone is submitted again. 3 if absent."),
	},
}

// demands are what config checks of a struct as a whole.
var demands = map[string]node{
	"Suite":    {"type": "object", "oneOf": append(requiresOneOf("paths", "command", "run"), chosenByFramework())},
	"Variable": {"type": "object", "anyOf": requiresOneOf("prepend", "append")},
	"Override": {"type": "object", "anyOf": requiresOneOf("filter", "marker", "tool", "gpu-model")},
}

// chosenByFramework is a suite that has only its kind to say which tests it has.
func chosenByFramework() node {
	kinds := slices.DeleteFunc(suites.Kinds(), func(kind string) bool { return !suites.TraitsOf(kind).NeedsNoPath })
	return node{"required": []string{"kind"}, "properties": node{"kind": node{"enum": kinds}, "paths": false}}
}

func configSchema(t *testing.T) node {
	definitions := node{
		"text":    text,
		"texts":   listOf(ref("text")),
		"switch":  anyOf(node{"type": "boolean"}, node{"enum": []any{"true", "false", "yes", "no", "on", "off", 1, 0}}),
		"time":    anyOf(node{"type": "number", "minimum": 0}, matching(`^([0-9.]+|( *[0-9.]+ *(h|m|s|ms|us|ns))+)$`)),
		"profile": profile(),
		"gpu": anyOf(node{"enum": []string{"none", "any", "whole", "per-rank"}}, count,
			matching(`^([0-9]+|(100|[0-9]{1,2}(\.[0-9]+)?) ?%|[0-9]+(\.[0-9]+)? ?[MG]i?B?)$`)),
	}
	return ofStruct(t, reflect.TypeFor[config.File](), definitions).with(node{"title": config.FileName, "definitions": definitions})
}

func ofStruct(t *testing.T, typ reflect.Type, definitions node) node {
	keys := node{}
	for f := range typ.Fields() {
		if key := f.Tag.Get("yaml"); key != "" && key != ",scalar" {
			keys[key] = ofType(t, f.Type, definitions)
		}
	}
	return described(t, typ.Name(), keys, notes[typ.Name()]).with(demands[typ.Name()])
}

func ofType(t *testing.T, typ reflect.Type, definitions node) node {
	switch reflect.Zero(typ).Interface().(type) {
	case string:
		return ref("text")
	case []string, yamlfile.Words, config.Command:
		return ref("texts")
	case bool:
		return ref("switch")
	case int:
		return count
	case config.Duration:
		return ref("time")
	case config.RankCount:
		return node{"type": "integer", "minimum": 1, "maximum": ranks.Most}
	case config.GPURequest:
		return ref("gpu")
	case config.Variable:
		definitions["addition"] = ofStruct(t, typ, definitions)
		return anyOf(ref("text"), ref("addition"))
	case config.Isolation:
		return node{"enum": config.Isolations()}
	case config.Factor:
		return node{"type": "number", "exclusiveMinimum": 0, "maximum": 1000}
	case map[string]yamlfile.Value:
		return ref("profile")
	}
	switch typ.Kind() {
	case reflect.Pointer:
		return ofType(t, typ.Elem(), definitions)
	case reflect.Slice:
		return listOf(ofType(t, typ.Elem(), definitions))
	case reflect.Map:
		return mapOf(ofType(t, typ.Elem(), definitions))
	case reflect.Struct:
		name := strings.ToLower(typ.Name())
		definitions[name] = ofStruct(t, typ, definitions)
		return ref(name)
	}
	t.Fatalf("no schema is known for %s; add one to this test", typ)
	return nil
}

func profile() node {
	keys := node{}
	for _, o := range config.Options() {
		if o.Group != config.Config {
			keys[o.Name] = ofOption(o).with(about(strings.ReplaceAll(o.Usage, "`", "")))
		}
	}
	return object(keys)
}

func ofOption(o config.Option) node {
	switch {
	case o.Counted:
		return anyOf(count, ref("switch"))
	case o.Switch():
		return ref("switch")
	case o.Name == "jobs":
		return anyOf(count, node{"const": "auto"})
	case o.Number():
		return count
	case o.Choices != nil && o.Commas:
		return listOf(anyOf(node{"enum": o.Choices}, matching("^"+choice(o.Choices)+"([, ]+"+choice(o.Choices)+")+$")))
	case o.Choices != nil:
		return node{"enum": o.Choices}
	case o.List():
		return ref("texts")
	case strings.Contains(o.Usage, "`TIME`"):
		return ref("time")
	case strings.Contains(o.Usage, "`I/N`"):
		return matching(`^(auto|[1-9][0-9]*/[1-9][0-9]*)$`)
	}
	return ref("text")
}
