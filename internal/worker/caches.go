package worker

import (
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
)

// sharedCaches returns the variables that keep compilers' caches where they are
// without cordon. By default these are in TMPDIR, which is new for each test, so
// that every test would compile from cold.
var sharedCaches = sync.OnceValue(func() []string {
	name := "uid_" + strconv.Itoa(os.Getuid()) // in a container, a user may have no name
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	tmp, _ := filepath.Abs(os.TempDir()) // fails only without a current folder, where nothing works
	return []string{
		"TORCHINDUCTOR_CACHE_DIR=" + filepath.Join(tmp, "torchinductor_"+name),
		"CUTE_DSL_CACHE_DIR=" + filepath.Join(tmp, name, "cutlass_python_cache"),
	}
})
