package differential

import "fmt"

// initialize has cordon write the project's config, and returns the flags that take
// the place of a target. The overrides move to a file of their own.
func (tr *trial) initialize(f folder) (flags []string) {
	script := "touch cordon.yaml && mv cordon.yaml known.yaml && cordon init"
	if tr.framework == pytest {
		script = "rm unit && " + script // it has no steps there
	}
	if r := f.run("sh", "-c", script); r.code != 0 {
		f.t.Fatalf("%s exits %d\n%s", r.line, r.code, r.output)
	}
	return []string{"--overrides=known.yaml"}
}

// foundBySetting plants a file with a failure, which pytest finds only because of a line in pytest.ini.
func foundBySetting(setting, file, form string) func(*trial) {
	return func(tr *trial) {
		tr.others = map[string]string{
			"pytest.ini": "[pytest]\n" + setting + "\n",
			file:         "from steps import act\n" + fmt.Sprintf(form, `act("fail")`),
		}
	}
}
