package plan

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/suites"
)

// Source is one thing to list: a program or a tree, under one combination of
// its matrix values.
type Source struct {
	suites.Suite
	Group      *Group
	Matrix     map[string]string
	RankWrap   []string       // its group's wrap, less any launcher
	Adapter    suites.Adapter // set by Open
	Listing    suites.Listing // set by the caller, for Build
	Startup    time.Duration  // how long listing took, as a measure of what starting costs
	GPUNumbers bool           // it could be listed only with numbers in CUDA_VISIBLE_DEVICES; set by the caller
	// List fills in the Listing of a copy of the source. It is set by the caller.
	List func(*Source) error

	typed []string // for each of Paths, the target that brings it back
}

// Sources returns what g lists. Call it after g's build, which may make its files.
func (g *Group) Sources(cfg *config.Resolved, args, env []string) ([]*Source, error) {
	if g.Unusable != nil {
		return nil, g.Pos.Errorf("suite %s: %w", g.Name, g.Unusable)
	}
	dir := "."
	if g.Dir != "" || g.Configured && len(g.Paths) == 0 {
		dir = cfg.Locate(g.Dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, g.Pos.Errorf("suite %s: dir: %s is not a folder", g.Name, dir)
	}
	parts, err := g.parts(&cfg.File, dir)
	if err != nil {
		return nil, err
	}
	var sources []*Source
	for _, part := range parts {
		for _, matrix := range combinations(g.Matrix) {
			s := part
			s.Group, s.Matrix, s.Dir = g, matrix, absolute(dir)
			env := env
			if suites.TraitsOf(s.Kind).BuildTree {
				s.Choice, env = cfg.EntryChoice(), slices.Concat(env, cfg.BuildFolderEnv())
				s.EntryArgs, s.ResourceFile = cfg.Preset.Args, cfg.ResourceFile()
			}
			s.Args, s.Env = slices.Concat(g.Args, args), slices.Concat(env, g.Env.Pairs(env), Pairs(matrix))
			s.Python, s.Marker = cmp.Or(cfg.LocateProgram(g.Python), cfg.Python), both(g.Marker, cfg.Marker)
			s.Keyword, s.Whole, s.Repeating = cfg.Keyword, g.Whole, cfg.Repeating()
			s.NoTarget = s.NoTarget || g.noTarget
			s.Narrowed, s.Sharded = cfg.Narrows(), cfg.Shard.Count > 1
			s.setLauncher()
			sources = append(sources, &s)
		}
	}
	return sources, nil
}

// both returns an expression that holds where two others do. Either may be empty.
func both(a, b string) string {
	if strings.TrimSpace(a) == "" || strings.TrimSpace(b) == "" {
		return a + b
	}
	return "(" + a + ") and (" + b + ")"
}

// parts returns what g lists in the working folder dir, whatever its matrix.
func (g *Group) parts(file *config.File, dir string) ([]Source, error) {
	s := suites.Suite{Name: g.Name}
	switch {
	case len(g.Command) > 0:
		s.Kind, s.Paths = suites.Command, g.Command.Words(g.Name)
	case len(g.Run) > 0:
		s.Kind, s.Paths, s.Lister, s.Outcomes = suites.Custom, g.Run.RunnerWords(g.Name), g.List.RunnerWords(g.Name), g.Outcomes
	case g.ChosenByFramework() && g.targets == nil:
		s.Kind, s.Paths, s.NoTarget = g.Kind, []string{absolute(dir)}, true
	default:
		return g.partsByPath(file)
	}
	return []Source{{Suite: s, typed: []string{g.Name}}}, nil
}

// partsByPath returns a source for each program in g, and one for all its source
// trees of a kind.
func (g *Group) partsByPath(file *config.File) ([]Source, error) {
	paths, err := g.paths(file)
	if err != nil {
		return nil, err
	}
	// A suite's name must not depend on what a glob happens to match today.
	single := len(g.Paths) == 1 && !isGlob(g.Paths[0])
	var parts []Source
	for _, path := range paths {
		kind, err := g.kindOf(path)
		if err != nil {
			return nil, err
		}
		tree := suites.TraitsOf(kind).SourceTree
		typed, name := path, filepath.Base(absolute(path))
		if g.Configured && (g.targets == nil || !tree) {
			typed = g.Name
		} else if _, shadowed := file.Suites[path]; shadowed || strings.HasPrefix(path, "-") {
			typed = "./" + path
		}
		switch {
		case tree:
			name = cmp.Or(g.Name, kind)
		case single:
			name = g.Name
		case g.Configured:
			name = g.Name + "/" + name
		}
		i := slices.IndexFunc(parts, func(s Source) bool { return tree && s.Kind == kind })
		if i < 0 {
			i, parts = len(parts), append(parts, Source{Suite: suites.Suite{Name: name, Kind: kind}})
		}
		parts[i].Paths, parts[i].typed = append(parts[i].Paths, absolute(path)), append(parts[i].typed, typed)
	}
	for i, part := range parts {
		if g.Kind == "" && suites.TraitsOf(part.Kind).SourceTree {
			kind := suites.Refine(part.Kind, part.Paths)
			parts[i].Kind, parts[i].Name = kind, cmp.Or(g.Name, kind)
		}
	}
	return parts, nil
}

// Pairs returns the variables as NAME=value, in order of name.
func Pairs(env map[string]string) (pairs []string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		pairs = append(pairs, name+"="+env[name])
	}
	return pairs
}

func combinations(matrix map[string][]string) []map[string]string {
	all := []map[string]string{nil}
	for _, name := range slices.Sorted(maps.Keys(matrix)) {
		var longer []map[string]string
		for _, partial := range all {
			for _, value := range matrix[name] {
				m := map[string]string{name: value}
				maps.Copy(m, partial)
				longer = append(longer, m)
			}
		}
		all = longer
	}
	return all
}

// Open names the sources apart, and opens each one's adapter in a folder of its
// own under scratch.
func Open(sources []*Source, scratch string) error {
	paths := map[string]map[string]bool{}
	for _, s := range sources {
		if paths[s.Name] == nil {
			paths[s.Name] = map[string]bool{}
		}
		paths[s.Name][s.Paths[0]] = true
	}
	here := absolute(".")
	for _, s := range sources {
		if rel, err := filepath.Rel(here, s.Paths[0]); err == nil && len(paths[s.Name]) > 1 {
			s.Name = rel
		}
		var err error
		if s.Scratch, err = os.MkdirTemp(scratch, "suite"); err != nil {
			return err
		}
		if s.Adapter, err = suites.Open(s.Suite); err != nil {
			return err
		}
	}
	return nil
}
