package ranks

import (
	"os"
	"strconv"
	"strings"
)

// Of returns the rank that a living process belongs to. It returns false for a
// launcher and its shims, which belong to none.
func Of(pid int) (rank int, ok bool) {
	env, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ") // it may have just ended
	rank, err := strconv.Atoi(parseEnvironment(strings.Split(string(env), "\x00"))[Variable])
	return rank, err == nil
}
