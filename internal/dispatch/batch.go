package dispatch

import (
	"math/bits"
	"strings"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites"
)

// maxDropped bounds how often the same tests run in a process that is then of no use.
const maxDropped = 3

// batcher puts tests together in processes, for as long as that pays.
type batcher struct {
	options *Options
	// lossesLeft is how many more batches may end in a failure, before each
	// test of their kind gets a process of its own.
	lossesLeft map[processKey]int
}

func newBatcher(o *Options) *batcher { return &batcher{options: o, lossesLeft: map[processKey]int{}} }

// processKey is what tests must have in common to share a process.
type processKey struct {
	program   suites.Program
	tool, env string
	gpu       config.GPURequest
	keepPools bool
	guarded   bool
	oneStream bool
}

// batchKey is what the tests of a batch or a file have in common. A batch holds
// its locks throughout, so it has no test that could do without them.
type batchKey struct {
	processKey
	locks  string
	serial bool
	file   *plan.Set
	// size is the GPU memory that history has seen a test use, in powers of two from 2 GiB
	// up. Room is kept for a batch's hungriest test, so a few large ones must not be among the rest.
	size int
}

func (b *batcher) batchKeyOf(t *plan.Test) batchKey {
	if t.SharedFile != nil {
		return batchKey{processKey: keyOf(t), file: t.SharedFile}
	}
	size := bits.Len64(uint64(b.options.History.Tests[t.ID].Memory >> 31))
	return batchKey{processKey: keyOf(t), locks: strings.Join(t.Locks, "\x00"), serial: t.Serial, size: size}
}

func keyOf(t *plan.Test) processKey {
	return processKey{t.Case.Program, t.Tool, t.ProcessKey(), t.GPU, t.KeepPools, t.Guarded, t.SeenOneStream}
}

// group makes a first job for each instance or for each file, and under --isolate batch
// a backlog for each set that can share a process.
func (b *batcher) group(instances []*instance) (jobs []*job, backlogs []*backlog) {
	var keys []batchKey
	sets := map[batchKey][]*instance{}
	for _, in := range instances {
		if !b.mayShare(in.test) {
			jobs = append(jobs, jobFor(in, b.options.First(in.Test)))
			continue
		}
		key := b.batchKeyOf(in.Test)
		if sets[key] == nil {
			keys = append(keys, key)
		}
		sets[key] = append(sets[key], in)
	}
	for _, key := range keys {
		switch set := sets[key]; {
		case key.file != nil, len(set) == 1:
			jobs = append(jobs, b.jobsFor(set, b.options.First(set[0].Test), 0)...)
		default:
			// Where most tests fail, batches only add work: after losing one for
			// every fourth test, give each test its own process.
			b.lossesLeft[key.processKey] += 1 + len(set)/4
			backlogs = append(backlogs, newBacklog(set, b.options.First(set[0].Test), b.options.History))
		}
	}
	return jobs, backlogs
}

// pays reports whether it is still worth putting such tests in one process. Those of a
// file stay together, however many of them crash.
func (b *batcher) pays(t *test) bool { return t.SharedFile != nil || b.lossesLeft[keyOf(t.Test)] > 0 }

func (b *batcher) mayShare(t *test) bool {
	_, batches := t.Case.Program.(suites.Batcher)
	// A test that is meant to fail would only be run again alone.
	inBatch := batches && t.Isolate == config.PerBatch && !t.ExpectFault && !t.XFail.Holds() && !b.options.goesFirst(t)
	return (inBatch || t.SharedFile != nil) && !b.options.repeating()
}

// jobsFor returns one job for the instances, or one each if batching them has
// not paid. They have been in this many batches that were dropped.
func (b *batcher) jobsFor(instances []*instance, c result.Conditions, dropped int) (jobs []*job) {
	together := len(instances) > 1 && b.pays(instances[0].test) && dropped < maxDropped
	if c.Changes.Put(result.Batch, together && !c.FollowsOthers()); together {
		return []*job{{instances: instances, Conditions: c, dropped: dropped}}
	}
	for _, in := range instances {
		jobs = append(jobs, jobFor(in, c))
	}
	return jobs
}
