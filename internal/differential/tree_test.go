package differential

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
)

// tree is what a ctest project may have beside its entries.
type tree struct {
	made      []string  // the bodies of the cases that the program "meshes" has only after its fixture
	resources namedBy   // what names its resource file, if it has one
	preset    execution // if it is run by a preset, that preset's
	presetEnv string    // a flag of the steps that the preset sets
}

type namedBy string

const (
	byFlag     namedBy = "a flag"
	byVariable namedBy = "a variable"
	byPreset   namedBy = "a preset"
)

type execution map[string]any

// resourceFile has the one stand-in GPU, and two licences.
const resourceFile = `{"version": {"major": 1, "minor": 0}, "local": [{"gpus": [{"id": "0", "slots": 4}], "licences": [{"id": "a"}, {"id": "b"}]}]}`

// addFiles adds to those of a ctest project.
func (t tree) addFiles(files map[string]string) {
	if t.made != nil {
		files["few.steps"] = "M.kept body\nM.gone body fail\n"
		files["meshes.steps"], files["all.steps"] = files["few.steps"], "M.kept body\n"
		for i, body := range t.made {
			files["all.steps"] += fmt.Sprintf("M.made%d body %s\n", i, body)
		}
		files["CTestTestfile.cmake"] += addTest("meshes", "./meshes", "FIXTURES_REQUIRED cases") +
			addTest("fetch", "cp all.steps meshes.steps", "FIXTURES_SETUP cases") + addTest("discard", "cp few.steps meshes.steps", "FIXTURES_CLEANUP cases")
	}
	if t.resources != "" {
		files["resources.json"] = resourceFile
	}
	if t.resources == byVariable {
		files["CTestTestfile.cmake"] += `set(CTEST_RESOURCE_SPEC_FILE "resources.json")` + "\n"
	}
	if t.preset != nil {
		execution, _ := json.Marshal(t.preset)
		files["CMakePresets.json"] = fmt.Sprintf(`{"version": 3, "configurePresets": [{"name": "c", "binaryDir": "."}],
			"testPresets": [{"name": "ci", "configurePreset": "c", "environment": {"%s": "1"}, "execution": %s}]}`, cmp.Or(t.presetEnv, "UNUSED"), execution)
	}
}

// flags are the same for ctest and for cordon.
func (t tree) flags() (flags []string) {
	if t.preset != nil {
		flags = append(flags, "--preset", "ci")
	}
	if t.resources == byFlag {
		flags = append(flags, "--resource-spec-file", "resources.json")
	}
	return flags
}

func (t tree) repeats() bool { return t.preset["repeat"] != nil }

func madeCases(bodies ...string) func(*trial) {
	return func(tr *trial) { tr.made = append(tr.made, bodies...) }
}

func preset(e execution) func(*trial) {
	return func(tr *trial) {
		if tr.preset == nil {
			tr.preset = execution{}
		}
		maps.Copy(tr.preset, e)
	}
}

func presetRepeats(mode string) func(*trial) {
	return preset(execution{"repeat": execution{"mode": mode, "count": 2}})
}

func presetSets(flag string) func(*trial) {
	return both(preset(nil), func(tr *trial) { tr.presetEnv = flag })
}

// asking plants an entry with these RESOURCE_GROUPS, and gives the project a resource file.
func asking(name, command, groups string) func(*trial) {
	return func(tr *trial) {
		entry(name, command, "RESOURCE_GROUPS "+groups)(tr)
		if tr.resources == "" {
			tr.resources = pick(tr, byFlag, byVariable, byPreset)
		}
		if tr.resources == byPreset {
			preset(execution{"resourceSpecFile": "${sourceDir}/resources.json"})(tr)
		}
	}
}

// server plants a fixture that starts one, and an entry that runs this script once it has found it alive.
func server(name, script string) func(*trial) {
	return func(tr *trial) {
		entry(name+"-start", `sh -c "sleep 60 >/dev/null 2>&1 & echo $! >`+name+`"`, "FIXTURES_SETUP "+name)(tr)
		entry(name+"-use", `sh -c "grep -q 'State:.[RSD]' /proc/$(cat `+name+`)/status && `+script+`"`, "FIXTURES_REQUIRED "+name)(tr)
		entry(name+"-stop", `sh -c "kill $(cat `+name+`)"`, "FIXTURES_CLEANUP "+name)(tr)
	}
}

// licensed plants entries that fail if they are given no licence, or one that is in use.
func licensed(tr *trial) {
	for i := range 3 {
		asking(fmt.Sprint("licensed", i), `sh -c "held=$CTEST_RESOURCE_GROUP_0_LICENCES; mkdir $held && sleep 0.05 && rmdir $held"`, "licences:1")(tr)
	}
}
