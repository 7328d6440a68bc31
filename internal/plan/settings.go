package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/ranks"
	"github.com/cordon-ci/cordon/suites"
)

// Settings say how a test is run. They come from the flags, then from the test's
// own needs, then from its suite, and last from overrides. Tests that got theirs
// in the same way share one Settings, which therefore never changes.
type Settings struct {
	Args        []string      // for its program, after its source's
	Env         []string      // beyond its source's
	Timeout     time.Duration // without a tool's multiplier; 0 for none
	GPU         config.GPURequest
	KeepPools   bool
	ExpectFault bool
	Locks       []string // no two holders of one run at once
	Serial      bool     // nothing may run beside it
	Retries     int
	Isolate     config.Isolation
	Launcher    ranks.Launcher
	fixedRanks  bool     // its command starts its ranks, and so can't be given a launcher
	ToolArgs    []string // for the tool that it runs under, after those that every test has
}

// Settings returns those of a test of s that has no needs and no override.
func (s *Source) Settings(cfg *config.Resolved) *Settings { return s.settingsFor(cfg, suites.Needs{}) }

func (s *Source) settingsFor(cfg *config.Resolved, needs suites.Needs) *Settings {
	settings := &Settings{
		Timeout: cmp.Or(needs.Timeout, s.defaultTimeout(cfg, needs)), GPU: s.Group.GPU, KeepPools: cfg.KeepPools,
		Locks: Union(needs.Locks, s.Group.Lock), Serial: needs.Serial,
		Retries: cfg.Retries, Isolate: cmp.Or(s.Group.Isolate, cfg.Isolate), Launcher: s.Launcher,
	}
	if suites.TraitsOf(s.Kind).BuildTree { // which says for each entry whether the suite's launcher is for it
		settings.Launcher, settings.fixedRanks = needs.Launcher, needs.OwnRanks && !needs.Launcher.Used()
	}
	settings.setRanks(0)
	if s.Group.Timeout != nil {
		settings.Timeout = s.Group.Timeout.Duration
	}
	return settings
}

// defaultTimeout returns the limit for a test of s that has none of its own.
func (s *Source) defaultTimeout(cfg *config.Resolved, needs suites.Needs) time.Duration {
	switch {
	case cfg.TimeoutGiven, needs.Untimed:
		return cfg.Timeout.Duration
	case cfg.Preset.Timeout != nil && suites.TraitsOf(s.Kind).BuildTree:
		return *cfg.Preset.Timeout
	}
	return cmp.Or(s.Listing.Timeout, cfg.Timeout.Duration)
}

// sharedSettings returns a function that gives the settings of a test of s with
// some needs, which may be nil.
func (s *Source) sharedSettings(cfg *config.Resolved) func(*suites.Needs) *Settings {
	type key struct {
		timeout                   time.Duration
		untimed, serial, ownRanks bool
		locks, launcher           string
	}
	made, none := map[key]*Settings{}, &suites.Needs{}
	return func(needs *suites.Needs) *Settings {
		needs = cmp.Or(needs, none)
		k := key{needs.Timeout, needs.Untimed, needs.Serial, needs.OwnRanks, strings.Join(needs.Locks, "\x00"), needs.Launcher.Key()}
		if made[k] == nil {
			made[k] = s.settingsFor(cfg, *needs)
		}
		return made[k]
	}
}

// under returns the settings as an override changes them, for a test of the source.
func (s Settings) under(o config.Override, source *Source) *Settings {
	if o.Timeout != nil {
		s.Timeout = o.Timeout.Duration
	}
	if o.GPU != nil {
		s.GPU = *o.GPU
	}
	if o.Serial != nil {
		s.Serial = *o.Serial
	}
	if o.Retries != nil {
		s.Retries = *o.Retries
	}
	if len(o.Env) > 0 {
		s.Env = slices.Concat(s.Env, o.Env.Pairs(slices.Concat(source.Env, s.Env)))
	}
	s.Args = slices.Concat(s.Args, o.Args)
	s.Locks, s.ToolArgs = Union(s.Locks, o.Lock), slices.Concat(s.ToolArgs, o.ToolArgs)
	s.KeepPools, s.ExpectFault = s.KeepPools || o.KeepPools, s.ExpectFault || o.ExpectFault
	s.Isolate = cmp.Or(o.Isolate, s.Isolate)
	s.setRanks(int(o.Ranks))
	return &s
}

// ProcessKey is equal for settings that give a process the same arguments, environment and
// launcher, and its tool the same arguments.
func (s *Settings) ProcessKey() string {
	return strings.Join(s.Args, "\x00") + "\x00\x00" + strings.Join(s.Env, "\x00") + "\x00\x00" + strings.Join(s.ToolArgs, "\x00") + "\x00\x00" + s.Launcher.Key()
}

// Union returns the names in either list, sorted and once each.
func Union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
