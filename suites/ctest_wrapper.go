package suites

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// unwrap replaces the entry's command with the one that its "cmake -P" scripts
// would run, as far as they are known ones. CCCL nests its own in that of RAPIDS.
//
// The RAPIDS script must go even from an entry that runs whole. It would set
// CUDA_VISIBLE_DEVICES to a resource id, which counts among the GPUs that the
// process was given, and so trade those for whichever the machine has first.
func (e *entry) unwrap(env []string) {
	for {
		script, vars := cmakeScript(e.command)
		var inner []string
		switch mode, _ := lookup(env, "CCCL_TEST_MODE"); {
		case script == "run_gpu_test.cmake" && vars["command_to_run"] != "":
			inner = slices.Concat(cmakeList(vars["command_to_run"]), cmakeList(vars["command_args"]))
		case script == "ThrustRunTest.cmake" && vars["THRUST_BINARY"] != "":
			inner = []string{vars["THRUST_BINARY"]}
		// In any other mode, CCCL's script runs a sanitizer of its own.
		case script == "run_test.cmake" && vars["CCCL_SOURCE_DIR"] != "" && vars["TEST"] != "" && cmp.Or(vars["MODE"], mode, "none") == "none":
			inner = slices.Concat(cmakeList(vars["TEST"]), cmakeList(vars["ARGS"]))
			if slices.Contains([]string{"ON", "TRUE", "YES", "Y", "1"}, strings.ToUpper(vars["ALLOW_RUNNING_NO_TESTS"])) {
				inner = append(inner, "--allow-running-no-tests")
			}
		}
		if len(inner) == 0 {
			return
		}
		e.command, e.wrapped = inner, true
	}
}

// cmakeScript returns the file name and variables of "cmake -D... -P script",
// or "" for any other command.
func cmakeScript(command []string) (script string, vars map[string]string) {
	if len(command) == 0 || !strings.HasPrefix(filepath.Base(command[0]), "cmake") {
		return "", nil
	}
	vars = map[string]string{}
	for args := command[1:]; len(args) > 0; args = args[1:] {
		flag, value := args[0][:min(2, len(args[0]))], args[0][min(2, len(args[0])):]
		if value == "" && len(args) > 1 {
			value, args = args[1], args[1:]
		}
		switch value = strings.TrimPrefix(value, "="); {
		case flag == "-D":
			name, value, _ := strings.Cut(value, "=")
			name, _, _ = strings.Cut(name, ":") // its type
			vars[name] = value
		case flag == "-P" && len(args) == 1:
			return filepath.Base(value), vars
		default:
			return "", nil
		}
	}
	return "", nil
}

// cmakeList expands an unquoted variable into arguments: it is split at each
// ";" that is neither escaped nor in brackets, and empty elements vanish.
func cmakeList(text string) (list []string) {
	start, depth := 0, 0
	cut := func(end int) {
		if end > start {
			list = append(list, strings.ReplaceAll(text[start:end], `\;`, ";"))
		}
		start = end + 1
	}
	for i := range len(text) {
		switch c := text[i]; {
		case c == '[':
			depth++
		case c == ']':
			depth--
		case c == ';' && depth == 0 && !strings.HasSuffix(text[:i], `\`):
			cut(i)
		}
	}
	cut(len(text))
	return list
}
