package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"gopkg.in/yaml.v3"

	"github.com/cordon-ci/cordon/internal/check/checkers"
	"github.com/cordon-ci/cordon/internal/check/rules"
	"github.com/cordon-ci/cordon/internal/config"
)

// excuses say why a command that holds these words is not run. Its flags are
// still checked.
var excuses = map[string]string{
	"--slurm":       "it needs a cluster, which TestSlurm has",
	"--kernel '":    "its tests launch no kernel, and testdata/script/sanitize.txtar has some that do",
	"/usr/bin/time": "it is a benchmark, and needs GNU time",
}

// foreignFlags are those of other programs that the prose names.
var foreignFlags = map[string]string{
	"Catch2":           "--reporter",
	"GCC and Clang":    "-fsanitize -g",
	"gtest":            "--gtest_filter --gtest_list_tests --gtest_output --gtest_repeat --gtest_shuffle --gtest_brief --gtest_flagfile",
	"our own tests":    "-seed",
	"gtest-parallel":   "-w4",
	"mpirun and srun":  "-np --ntasks",
	"nvcc and cmake":   "-lineinfo -DCMAKE_CUDA_ARCHITECTURES -DGTEST_SOURCE_DIR",
	"pytest":           "-n --basetemp --forked --log-file --log-file-mode --max-warnings --sw",
	"pytest's plugins": "--benchmark-autosave --benchmark-json --benchmark-save --clean-alluredir --inline-snapshot --json-report --report-log --session-timeout --snapshot-update --snapshot-warn-unused --store-durations",
	"sbatch":           "--array --clusters --job-name --output --test-only --wait --wrap",
}

var (
	fence      = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	codeSpan   = regexp.MustCompile("`([^`]+)`")
	link       = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`) // a URL has a colon
	heading    = regexp.MustCompile(`(?m)^#+ (.*)`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN_ -]`)
	peersTable = regexp.MustCompile(`(?m)^\|.*\| cordon \|\n(\|.*\n)+`)
	peersCells = regexp.MustCompile(`(?m)^\|.* \| `)
	cordonCall = regexp.MustCompile(`(?m)(?:^|[ (])cordon +([^#|;&>)\n]*)`)
)

// page is a file of the manual.
type page struct {
	path   string
	prose  string              // all but the code blocks
	blocks map[string][]string // by language
}

func readPage(t *testing.T, path string) page {
	text, err := os.ReadFile(path)
	must(t, err)
	p := page{path, fence.ReplaceAllString(string(text), ""), map[string][]string{}}
	for _, m := range fence.FindAllStringSubmatch(string(text), -1) {
		p.blocks[m[1]] = append(p.blocks[m[1]], m[2])
	}
	return p
}

// readPages reads the files that match these globs, from the top of the repository.
func readPages(t *testing.T, globs ...string) (pages []page) {
	for _, glob := range globs {
		paths, err := filepath.Glob("../../" + glob)
		must(t, err)
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", glob)
		}
		for _, path := range paths {
			pages = append(pages, readPage(t, path))
		}
	}
	return pages
}

// manual returns the pages whose commands, flags and configs must work.
func manual(t *testing.T) []page {
	return readPages(t, "docs/*.md", "docs/design/*.md", "README.md", "CONTRIBUTING.md", "kernels/README.md")
}

// commands returns the shell lines that call cordon.
func (p page) commands() (lines []string) {
	for _, block := range slices.Concat(p.blocks["sh"], p.blocks["bash"]) {
		lines = append(lines, strings.Split(strings.ReplaceAll(block, "\\\n", ""), "\n")...)
	}
	for _, block := range p.blocks["console"] {
		for line := range strings.SplitSeq(block, "\n") {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				lines = append(lines, command)
			}
		}
	}
	return slices.DeleteFunc(lines, func(line string) bool {
		command, _, _ := strings.Cut(line, "#")
		return !cordonCall.MatchString(command)
	})
}

// checkUsage has cordon's own parser read each call of it in a shell line.
func (p page) checkUsage(t *testing.T, line string) {
	for _, call := range cordonCall.FindAllStringSubmatch(line, -1) {
		if _, err := parse(new(app).commands(), strings.Fields(strings.TrimSuffix(call[1], `\`))); err != nil {
			t.Errorf("%s: %s: %v", p.path, line, err)
		}
	}
}

// TestDocsCommands runs the manual's commands in the tree of testdata/docs.txtar.
// Every test there passes, so every command must exit with 0.
func TestDocsCommands(t *testing.T) {
	// In a loop or a pipeline, the line's exit code need not be cordon's.
	const watched = `cordon() { command cordon "$@" || echo "cordon exited with $?" >> "$WORK/exits"; }` + "\n"
	params := scriptParams(t)
	params.Files = []string{"testdata/docs.txtar"}
	pages := manual(t)
	params.Cmds["examples"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		for _, p := range pages {
			for _, line := range p.commands() {
				p.checkUsage(t, line)
				if why := excuse(p, line); why != "" {
					ts.Logf("not run, as %s: %s", why, line)
					continue
				}
				ts.Check(os.WriteFile(ts.MkAbs("exits"), nil, 0o666))
				ts.Logf("$ %s", line)
				if err := ts.Exec("sh", "-c", watched+line); err != nil || ts.ReadFile("exits") != "" {
					ts.Fatalf("%s: %s\n%s(sh: %v)", p.path, line, ts.ReadFile("exits"), err)
				}
			}
		}
	}
	testscript.Run(t, params)
}

func excuse(p page, line string) string {
	if filepath.Base(p.path) == "tutorial.md" {
		return "testdata/script/tutorial.txtar follows the whole page"
	}
	for words, why := range excuses {
		if strings.Contains(line, words) {
			return why
		}
	}
	return ""
}

func TestDocsYAML(t *testing.T) {
	for _, p := range manual(t) {
		for i, block := range p.blocks["yaml"] {
			path := filepath.Join(t.TempDir(), fmt.Sprintf("block-%d.yaml", i+1))
			must(t, os.WriteFile(path, []byte(block), 0o666))
			var err error
			switch {
			case cordonCall.MatchString(block): // a CI system's file
				p.checkUsage(t, block)
				err = yaml.Unmarshal([]byte(block), new(any))
			case strings.Contains("\n"+block, "\nsuppressions:"):
				_, err = rules.Load(checkers.All, []string{path}, time.Now())
			default:
				_, err = config.Resolve(map[string][]string{"config": {path}}, func(string) string { return "" })
			}
			if err != nil {
				t.Errorf("%s: %v", p.path, err)
			}
		}
	}
}

func TestDocsInlineCode(t *testing.T) {
	var foreign []string
	for _, flags := range foreignFlags {
		foreign = append(foreign, strings.Fields(flags)...)
	}
	for _, p := range manual(t) {
		// Of a table that ends in a column for cordon, the others are its peers'.
		prose := peersTable.ReplaceAllStringFunc(p.prose, func(table string) string { return peersCells.ReplaceAllString(table, "") })
		for _, span := range codeSpan.FindAllStringSubmatch(prose, -1) {
			p.checkUsage(t, span[1])
			name, _, _ := strings.Cut(strings.ReplaceAll(span[1], "=", " "), " ")
			if !strings.HasPrefix(name, "-") || slices.Contains(foreign, name) {
				continue
			}
			// run has every flag; the last word is for one that lacks its value.
			if _, err := parse(new(app).commands(), strings.Fields("run "+span[1]+" VALUE")); err != nil {
				t.Errorf("%s: %v; if it is another program's, add it to foreignFlags", p.path, err)
			}
		}
	}
}

func TestDocsLinks(t *testing.T) {
	others := readPages(t, "CHANGELOG.md", "internal/preload/lib/README.md", "*/*/testdata/README.md", "*/*/testdata/*/README.md")
	for _, p := range append(manual(t), others...) {
		for _, m := range link.FindAllStringSubmatch(p.prose, -1) {
			target, anchor := p.path, m[2]
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(p.path), m[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", p.path, err)
			} else if anchor != "" && !slices.Contains(readPage(t, target).anchors(), anchor) {
				t.Errorf("%s: %s has no heading for #%s", p.path, target, anchor)
			}
		}
	}
}

func (p page) anchors() (anchors []string) {
	for _, m := range heading.FindAllStringSubmatch(p.prose, -1) {
		anchors = append(anchors, slug(m[1]))
	}
	return anchors
}

// slug names a heading as GitHub does.
func slug(title string) string {
	return strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}

// TestDocsGo holds the manual's Go to the source that it quotes.
func TestDocsGo(t *testing.T) {
	var source []byte
	for _, path := range []string{"checker_test.go", "../../suites/internal/command/command.go"} {
		text, err := os.ReadFile(path)
		must(t, err)
		source = append(source, text...)
	}
	for _, p := range manual(t) {
		for _, block := range p.blocks["go"] {
			for declaration := range strings.SplitSeq(block, "\n\n") {
				if !strings.Contains(string(source), declaration) {
					t.Errorf("%s quotes code that has changed:\n%s", p.path, declaration)
				}
			}
		}
	}
}
