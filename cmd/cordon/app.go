package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/gpu"
	"github.com/cordon-ci/cordon/internal/report/console"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/secret"
	"github.com/cordon-ci/cordon/internal/yamlfile"
	"github.com/cordon-ci/cordon/schema"
)

type app struct {
	stdin          io.Reader
	stdout, stderr *os.File
	started        time.Time
	line           commandLine
	unset          []string    // the variables that nothing it starts inherits
	secrets        *secret.Set // as far as they are known yet
}

func (a *app) commands() []*cli.Command {
	selecting := []string{config.Select, config.Config, "python", "memcheck", "tool", "baseline", "gpus", "no-build", "jobs", "timeout", "overrides", "mask"}
	return []*cli.Command{
		{
			Name: "run", Usage: "run tests, each in a process of its own", ArgsUsage: "[TARGET...] [-- ARGS]", Action: a.run,
			Description: "A TARGET is a C++ test program, a pytest file, folder or node id, a CMake build " +
				"folder, or a suite in cordon.yaml. ARGS go to each test program.\n\n" +
				"  cordon run build/ --junit report.xml           # on a pull request\n" +
				"  cordon run build/ --filter Graph.Color -s      # one test, with its output\n" +
				"  cordon run build/ --memcheck                   # under compute-sanitizer\n\n" +
				"Each flag can also be set in a profile of cordon.yaml, or by a variable: CORDON_JOBS sets --jobs.",
			Flags: withEverydayFirst(flags(config.Select, config.Run, config.Check, config.Report, config.Config)),
		},
		{
			Name: "list", Usage: "print the ids of the selected tests", ArgsUsage: "[TARGET...] [-- ARGS]", Action: a.list,
			Flags: flags(selecting...),
		},
		{
			Name: "report", Usage: "show the last run's results again, or merge the results of several runs", ArgsUsage: "[RUN_DIR...]", Action: a.report,
			Flags: flags("junit", "junit-strict", "junit-native", "json", "html", "verbose", "quiet", "durations", "color"),
		},
		{
			Name: "kernels", Usage: "list the kernels of the last run, with their tests and checks, and those that no test launched", ArgsUsage: "[JSON|RUN_DIR...]", Action: a.kernels,
			Flags: flags("kernel", "verbose", "color"),
		},
		{
			Name: "findings", Usage: "list the bugs in a saved sanitizer log, text or XML", ArgsUsage: "LOG...", Action: a.findings,
			Description: "A LOG may be a whole CI log, or - for standard input. Here, --tool says which tool wrote it.",
			Flags:       flags(config.Config, "suppressions", "tool", "baseline", "only-new", "json", "mask", "verbose", "color"),
		},
		{Name: "suppress", Usage: "draft, check and import rules that suppress findings", Subcommands: []*cli.Command{
			{Name: "check", Usage: "report rules that are expired, duplicated or too broad", ArgsUsage: "[FILE...]", Action: a.checkRules, Flags: flags(config.Config, "suppressions")},
			{Name: "draft", Usage: "print a rule for each finding of the last run, or of the logs and runs that you name", ArgsUsage: "[LOG|JSON|RUN_DIR...]", Action: a.draftRules},
			{Name: "import", Usage: "convert compute-sanitizer's XML suppressions to rules, and print them", ArgsUsage: "XML", Action: a.importRules},
		}},
		{Name: "xfail", Usage: "draft a list of tests that are known to fail", ArgsUsage: "draft [JSON|RUN_DIR...]", Action: needsSubcommand, Subcommands: []*cli.Command{
			{Name: "draft", Usage: "print a file for --overrides that marks the last run's failures as known", ArgsUsage: "[JSON|RUN_DIR...]", Action: a.draftKnownFailures},
		}},
		{
			Name: "debug", Usage: "open cuda-gdb or gdb on one test", ArgsUsage: "ID [TARGET...] [-- ARGS]", Action: a.debug,
			Description: "ID is a test's name or id. Without a TARGET, cordon looks among the last run's targets.",
			Flags:       flags(config.Config, "python", "gpus", "no-build", "overrides", "mask"),
		},
		{
			Name: "doctor", Usage: "check that the driver, GPUs, sanitizer, Python and config are ready", Action: a.doctor,
			Flags: flags(config.Config, "python", "sanitizer", "gpus", "require-gpu", "guard", "memcheck", "suppressions"),
		},
		{Name: "init", Usage: "write a cordon.yaml for the tests in this tree", Action: a.initConfig},
		{Name: "schema", Usage: "print a JSON Schema, for your editor to check YAML files with", ArgsUsage: "config|suppressions", Action: needsSubcommand, Subcommands: []*cli.Command{
			a.printer("config", "of cordon.yaml", schema.Config),
			a.printer("suppressions", "of a suppressions file", schema.Suppressions),
		}},
		{Name: "completion", Usage: "print a shell's completion script", ArgsUsage: "bash|zsh|fish", Action: needsSubcommand, Subcommands: []*cli.Command{
			a.printer("bash", `in ~/.bashrc: eval "$(cordon completion bash)"`, bashCompletion),
			a.printer("zsh", `in ~/.zshrc: eval "$(cordon completion zsh)"`, zshCompletion),
			a.printer("fish", "in config.fish: cordon completion fish | source", fishCompletion),
			{Name: "suggest", Hidden: true, Action: a.suggest},
		}},
	}
}

func (a *app) main(args []string) error {
	a.started, a.unset = time.Now(), gpu.UnsetCoreDumps()
	a.secrets = secret.New(os.Environ(), nil)
	a.secrets.Add(args...)
	cli.HelpPrinter = printHelp
	cli.VersionFlag = &cli.BoolFlag{Name: "version", Usage: "print the version", DisableDefaultText: true}
	program := &cli.App{
		Name: "cordon", Usage: "run GPU tests in isolation, and name the kernel at fault", Version: version(),
		Description: "To begin, give \"cordon run\" a test program, a pytest folder or a CMake build folder. " +
			"\"cordon run --help\" has examples, and \"cordon doctor\" checks this machine.",
		Commands: a.commands(), Writer: a.stdout, ErrWriter: a.stderr,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {}, // main exits
	}
	var err error
	if a.line, err = parse(program.Commands, args); err != nil {
		return a.refuse(result.Usage(err))
	}
	if a.line.takesTests() {
		for _, warning := range config.Misspelt(os.Environ()) {
			a.warn("warning: %s", warning)
		}
	}
	return program.Run(append([]string{"cordon"}, a.line.canonical()...))
}

// flags returns the options that have these names or are in these groups.
func flags(namesAndGroups ...string) (all []cli.Flag) {
	for _, o := range config.Options() {
		switch {
		case !slices.Contains(namesAndGroups, o.Name) && !slices.Contains(namesAndGroups, o.Group):
		case o.Switch():
			all = append(all, &cli.BoolFlag{Name: o.Name, Aliases: o.Aliases, Usage: o.Usage, Category: o.Group, DisableDefaultText: true})
		default:
			all = append(all, &cli.StringFlag{Name: o.Name, Aliases: o.Aliases, Usage: o.Usage, Category: o.Group})
		}
	}
	return all
}

// config settles the options, from the flags and all that stands behind them.
func (a *app) config() (*config.Resolved, error) {
	cfg, err := config.Resolve(a.line.values(), os.Getenv)
	if cfg != nil {
		cfg.FindSecrets(os.Environ(), a.line.args)
		a.secrets = cfg.Secrets
	}
	// A run that is resumed has its target in its own line.
	if err == nil && cfg.PresetName != "" && a.line.takesTests() && len(a.line.operands) == 0 && !cfg.Resume {
		var folder string
		folder, err = cfg.Preset.Target()
		a.line.operands = []string{folder}
	}
	if err != nil {
		return nil, result.Usage(err)
	}
	return cfg, nil
}

func (a *app) console(w io.Writer, terminal *os.File, s *config.Settings) *console.Console {
	live := term.IsTerminal(int(terminal.Fd())) && os.Getenv("TERM") != "dumb"
	color, err := yamlfile.ParseBool(s.Color)
	if err != nil {
		color = s.Color == "always" || s.Color == "auto" && live && os.Getenv("NO_COLOR") == ""
	}
	verbosity := s.Verbose
	if s.Quiet {
		verbosity--
	}
	return console.New(w, console.Options{
		Verbosity: verbosity, Color: color, Live: live, Durations: s.Durations, Mask: a.secrets.Mask,
		Width: func() int {
			width, _, _ := term.GetSize(int(terminal.Fd()))
			return width
		},
	})
}

func (a *app) warn(format string, args ...any) {
	fmt.Fprintln(a.stderr, "cordon:", a.secrets.Mask(fmt.Sprintf(format, args...)))
}

// printer returns a command that prints text.
func (a *app) printer(name, help, text string) *cli.Command {
	return &cli.Command{Name: name, Usage: help, Action: func(*cli.Context) error {
		_, err := a.stdout.WriteString(text)
		return err
	}}
}

// needsSubcommand stands in for the cli package's default, which would send
// help to where the output is meant to go, and exit 0.
func needsSubcommand(c *cli.Context) error {
	return result.Usage(fmt.Errorf("usage: cordon %s %s", c.Command.Name, c.Command.ArgsUsage))
}
