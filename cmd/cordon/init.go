package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/scaffold"
	"github.com/cordon-ci/cordon/internal/shell"
)

func (a *app) initConfig(*cli.Context) error {
	if len(a.line.operands) > 0 {
		return result.Usage(errors.New("init takes no argument; run it at the top of the tree"))
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	draft := scaffold.New(here)
	if err := create(config.FileName, draft.Text()); errors.Is(err, fs.ErrExist) {
		return result.Usage(fmt.Errorf("%s already exists; move it away if you want a new one", config.FileName))
	} else if err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "wrote %s, with the profiles pr and weekly\n", config.FileName)
	for _, s := range draft.Suites {
		fmt.Fprintf(a.stdout, "  %s (%s): %s\n", s.Name, s.Kind, cmp.Or(shell.Join(s.Paths...), "what "+s.Kind+" finds in "+shell.Join(s.Dir)))
	}
	for _, dir := range draft.Nested {
		a.warn("%s is a project within another, whose settings decide which of its tests run; it may need a suite of its own", dir)
	}
	if draft.Cut {
		a.warn("the tree is too large or deep to look at all of it; add any suite that is missing")
	}
	if len(draft.Suites) == 0 {
		a.warn("found no tests; build any C++ tests first, or add a suite like the example in the file")
		return nil
	}
	fmt.Fprintln(a.stdout, "next: cordon list, then cordon run --profile pr")
	return nil
}

// create writes a whole new file, or leaves things as they were.
func create(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	if err = errors.Join(err, f.Close()); err != nil {
		os.Remove(path)
	}
	return err
}
