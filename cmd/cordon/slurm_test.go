package main

import (
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

const (
	insideVariable = "CLUSTER_NAMESPACE"
	clusterGPUs    = 4
)

// TestSlurm runs testdata/script/slurm against a real Slurm, with the commands
// of TestScripts and this one:
//
//	drained    wait until Slurm has no job that was submitted from this script
//
// It runs itself again in namespaces of its own, where there is only loopback
// and every daemon dies with the test.
func TestSlurm(t *testing.T) {
	if os.Getenv(insideVariable) == "" {
		runInNamespaces(t)
		return
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	startCluster(t)
	f := newFixtures(t.TempDir(), root)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script/slurm",
		RequireExplicitExec: true,
		Deadline:            time.Now().Add(5 * time.Minute),
		Setup: func(env *testscript.Env) error {
			env.Setenv("SLURM_CONF", os.Getenv("SLURM_CONF"))
			env.Setenv("ROOT", root)
			env.Setenv("CAPTURES", filepath.Join(root, "memcheck/testdata/captures"))
			env.Setenv("CUDA_VISIBLE_DEVICES", "")
			env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "gtest": f.gtest, "gpus": f.gpus, "driver": f.driver, "mpi": f.mpi, "statuses": statuses, "await": await, "gone": gone, "drained": drained,
		},
	})
}

func runInNamespaces(t *testing.T) {
	t.Parallel()
	cannot := t.Skipf
	if os.Geteuid() != 0 {
		t.Skip("starting Slurm needs root")
	} else if os.Getenv("CI") == "true" {
		cannot = t.Fatalf
	}
	for _, program := range []string{"slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare"} {
		if _, err := exec.LookPath(program); err != nil {
			cannot("%v; install slurmctld slurmd slurm-client munge iproute2", err)
		}
	}
	unshare := []string{"--net", "--uts", "--pid", "--mount-proc", "--kill-child"}
	if out, err := exec.Command("unshare", append(unshare, "true")...).CombinedOutput(); err != nil {
		cannot("no namespaces for Slurm: %v: %s", err, out)
	}
	_, scripts, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	// The shell stays, as the process that reaps orphans.
	cmd := exec.Command("unshare", append(unshare, "bash", "-c", `"$@"; exit`, "init",
		os.Args[0], "-test.run=^TestSlurm$/"+scripts, fmt.Sprint("-test.v=", testing.Verbose()))...)
	cmd.Env = append(os.Environ(), insideVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	out, err := cmd.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Fatal(err)
	}
}

// A licence lets a script keep all but one of its tasks waiting.
const slurmConf = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=DIR/munge.socket
StateSaveLocation=DIR
SlurmdSpoolDir=DIR/spool
SlurmctldPidFile=DIR/slurmctld.pid
SlurmdPidFile=DIR/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
MessageTimeout=60
ReturnToService=2
GresTypes=gpu
Licenses=maxfail:1,interrupt:1
NodeName=localhost NodeAddr=127.0.0.1 CPUs=64 Gres=gpu:4
PartitionName=main Nodes=localhost Default=YES
PartitionName=gpu Nodes=localhost
PartitionName=closed Nodes=localhost State=DOWN
`

func startCluster(t *testing.T) {
	dir := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(unix.Sethostname([]byte("localhost"))) // the one name that resolves here
	// Slurm's resolver takes an address family only if it has a second address.
	check(exec.Command("sh", "-c", "ip link set lo up && ip address add 127.0.0.2/8 dev lo").Run())
	for i := range clusterGPUs {
		check(unix.Mknod(filepath.Join(dir, fmt.Sprint("gpu", i)), unix.S_IFCHR|0o600, int(unix.Mkdev(1, 3))))
	}
	for name, text := range map[string]string{
		"slurm.conf": strings.ReplaceAll(slurmConf, "DIR", dir),
		"gres.conf":  fmt.Sprintf("Name=gpu File=%s/gpu[0-%d] Flags=nvidia_gpu_env\n", dir, clusterGPUs-1),
		"munge.key":  rand.Text() + rand.Text(),
	} {
		check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	t.Setenv("SLURM_CONF", filepath.Join(dir, "slurm.conf"))

	log, err := os.Create(filepath.Join(dir, "daemons.log"))
	check(err)
	t.Cleanup(func() {
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the daemons said:\n%s", text)
		}
		log.Close()
	})
	start := func(ready string, command ...string) {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
		check(cmd.Start())
		t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
		for deadline := time.Now().Add(time.Minute); exec.Command("sh", "-c", ready, dir).Run() != nil; time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%s did not come up", command[0])
			}
		}
	}
	start(`test -S "$0"/munge.socket`, "munged", "--foreground", "--force",
		"--socket="+dir+"/munge.socket", "--key-file="+dir+"/munge.key", "--pid-file="+dir+"/munge.pid", "--seed-file="+dir+"/munge.seed")
	start("scontrol ping | grep -q UP", "slurmctld", "-D")
	start("sinfo -h -o %t | grep -qx idle", "slurmd", "-D")
}

func drained(ts *testscript.TestScript, _ bool, _ []string) {
	eventually(ts, "the script's jobs to end", func() bool {
		out, err := exec.Command("squeue", "--noheader", "--format=%Z").Output()
		ts.Check(err)
		return !strings.Contains(string(out), ts.Getenv("WORK")+"/")
	})
}

func TestTaskArguments(t *testing.T) {
	t.Setenv("CORDON_JOBS", "9")
	t.Setenv("CORDON_RETRIES", "2")
	t.Setenv("CORDON_MEMCHECK", "1")
	t.Setenv("CORDON_OUT", "elsewhere")
	line, err := parse(new(app).commands(), strings.Fields("run t --slurm --resume -j2 --tool racecheck --timings a.json -- --out"))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := strings.Join(line.forTask(), " "), "--jobs=2 --tool=racecheck --retries=2 t -- --out"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
