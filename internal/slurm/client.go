package slurm

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/journal"
)

// callLimit outlasts the retries that Slurm's commands make of a busy controller.
const callLimit = 2 * time.Minute

// client runs Slurm's commands on the jobs of one run. It knows them by a name
// that no other job has, which also finds those whose ids it never learned:
// from an sbatch that timed out, or a submitter that was killed.
type client struct{ name string }

func call(ctx context.Context, program string, args ...string) (string, error) {
	return callWithInput(ctx, "", program, args...)
}

func callWithInput(ctx context.Context, input, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	// A user's standing filters would hide our jobs, and a hidden job counts as lost.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "SQUEUE_") || strings.HasPrefix(pair, "SCANCEL_") || strings.HasPrefix(pair, "SBATCH_WAIT=")
	})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for us
	cmd.WaitDelay = time.Second
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", program, withText(err, stderr.String()))
	}
	return strings.TrimSpace(string(out)), nil
}

func withText(err error, text string) error {
	if text = strings.TrimSpace(text); text == "" {
		return err
	}
	return fmt.Errorf("%w: %s", err, text)
}

// reserved is the options of sbatch that would put the jobs out of our sight.
var reserved = []string{
	"--array", "-a", "--job-name", "-J", "--output", "-o",
	"--clusters", "--cluster", "-M", "--wait", "-W", "--wrap", "--test-only",
}

func checkOptions(options []string) error {
	for _, option := range options {
		name, _, _ := strings.Cut(option, "=")
		if !strings.HasPrefix(name, "--") {
			name = name[:min(len(name), 2)]
		}
		if slices.Contains(reserved, name) {
			return fmt.Errorf("slurm: options: with %s cordon could not follow its jobs; remove it", name)
		}
	}
	return nil
}

// submit queues the script of the run in dir for these shards, and returns the array's id.
func (c client) submit(ctx context.Context, cluster config.Cluster, dir, script string, shards []int) (string, error) {
	if strings.Contains(dir, `\`) {
		return "", fmt.Errorf("submit to Slurm: it can't write under %s, which has a backslash; choose another folder with --out", dir)
	}
	args := []string{"--nodes=1"}
	if cluster.Partition != "" {
		args = append(args, "--partition="+cluster.Partition)
	}
	if cluster.GPUs > 0 {
		args = append(args, fmt.Sprint("--gres=gpu:", cluster.GPUs))
	}
	if limit := cluster.Time.Duration; limit > 0 {
		args = append(args, fmt.Sprint("--time=", int64((limit+time.Minute-1)/time.Minute)))
	}
	output := strings.ReplaceAll(journal.TaskPrefix(dir), "%", "%%") + "%a.out"
	return callWithInput(ctx, script, "sbatch", slices.Concat(args, cluster.Options, []string{
		"--parsable", "--job-name=" + c.name, "--array=" + ranges(shards),
		"--output=" + output, "--open-mode=append",
	})...)
}

// ranges writes rising numbers as 1-3,7.
func ranges(numbers []int) string {
	var parts []string
	for len(numbers) > 0 {
		n := 1
		for n < len(numbers) && numbers[n] == numbers[0]+n {
			n++
		}
		part := strconv.Itoa(numbers[0])
		if n > 1 {
			part += fmt.Sprint("-", numbers[n-1])
		}
		parts, numbers = append(parts, part), numbers[n:]
	}
	return strings.Join(parts, ",")
}

func (c client) ours() []string {
	return []string{"--name=" + c.name, fmt.Sprint("--user=", os.Getuid())}
}

// queue returns the shards that Slurm has a task for, each with its reason for
// waiting, or "".
func (c client) queue(ctx context.Context) (map[int]string, error) {
	out, err := call(ctx, "squeue", append(c.ours(), "--all", "--array", "--noheader", "--format=%K %t %r")...)
	if err != nil {
		return nil, err
	}
	queue := map[int]string{}
	for line := range strings.Lines(out) {
		index, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		// Anything else is a heading, as under SLURM_CLUSTERS.
		if shard, err := strconv.Atoi(index); err == nil {
			reason, pending := strings.CutPrefix(rest, "PD ")
			if !pending || reason == "None" {
				reason = ""
			}
			queue[shard] = reason
		}
	}
	return queue, nil
}

// interrupt drops the waiting tasks, and is Ctrl-C to the running ones.
func (c client) interrupt(ctx context.Context) error {
	if _, err := call(ctx, "scancel", append(c.ours(), "--state=PENDING")...); err != nil {
		return err
	}
	_, err := call(ctx, "scancel", append(c.ours(), "--state=RUNNING", "--batch", "--signal=INT")...)
	return err
}

func (c client) cancel(ctx context.Context) error {
	_, err := call(ctx, "scancel", c.ours()...)
	return err
}
