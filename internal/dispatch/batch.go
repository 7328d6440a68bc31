package dispatch

import (
	"slices"
	"strings"
	"time"

	"github.com/cordon-ci/cordon/internal/config"
	"github.com/cordon-ci/cordon/internal/plan"
	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/suites"
)

const (
	// batchWorth is the work that pays for one more process, beyond its start.
	batchWorth = 2 * time.Second
	// unknownLength is the guess for a test that has never been in a batch.
	unknownLength = 10 * time.Millisecond
	// maxStartup is the longest that a process waits for its context on a busy GPU.
	maxStartup = 5 * time.Second
	// maxBatch bounds the work that one failure throws away.
	maxBatch = 1000
	// enough is about how long a batch goes on, and so what an interrupt can lose.
	enough = 10 * time.Second
	// maxDropped bounds how often it can do so to the same tests.
	maxDropped = 3
)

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
}

// batchKey is what the tests of a batch or a file have in common. A batch holds
// its locks throughout, so it has no test that could do without them.
type batchKey struct {
	processKey
	locks  string
	serial bool
	file   *plan.Set
}

func batchKeyOf(t *plan.Test) batchKey {
	if t.SharedFile != nil {
		return batchKey{processKey: keyOf(t), file: t.SharedFile}
	}
	return batchKey{processKey: keyOf(t), locks: strings.Join(t.Locks, "\x00"), serial: t.Serial}
}

func keyOf(t *plan.Test) processKey {
	return processKey{t.Case.Program, t.Tool, t.ProcessKey(), t.GPU, t.KeepPools, t.Guarded}
}

// group makes first jobs: one for each instance or for each file, and under
// --isolate batch a few for each set that can share a process.
func (b *batcher) group(instances []*instance) (jobs []*job) {
	var keys []batchKey
	sets := map[batchKey][]*instance{}
	for _, in := range instances {
		if !b.mayShare(in.test) {
			jobs = append(jobs, jobFor(in, b.options.First(in.Test)))
			continue
		}
		key := batchKeyOf(in.Test)
		if sets[key] == nil {
			keys = append(keys, key)
		}
		sets[key] = append(sets[key], in)
	}
	for _, key := range keys {
		if set := sets[key]; key.file != nil {
			// However many of its tests crash, the rest stay together.
			b.lossesLeft[key.processKey] += len(set)
			jobs = append(jobs, b.jobsFor(set, b.options.First(set[0].Test), 0)...)
			continue
		}
		// Where most tests fail, batches only add work: after losing one for
		// every fourth test, give each test its own process.
		b.lossesLeft[key.processKey] += 1 + len(sets[key])/4
		for _, part := range b.divide(sets[key]) {
			jobs = append(jobs, inPieces(b.firstPiece(part), b.jobsFor(part, b.options.First(part[0].Test), 0))...)
		}
	}
	return jobs
}

func (b *batcher) mayShare(t *test) bool {
	_, batches := t.Case.Program.(suites.Batcher)
	// A test that is meant to fail would only be run again alone.
	inBatch := batches && t.Isolate == config.PerBatch && !t.ExpectFault && !t.XFail.Holds() && !b.options.goesFirst(t)
	return (inBatch || t.SharedFile != nil) && !b.options.repeating()
}

// divide cuts instances into runs of about equal length, as many as are worth it.
func (b *batcher) divide(instances []*instance) (parts [][]*instance) {
	lengths := b.lengths(instances)
	var total time.Duration
	for _, length := range lengths {
		total += length
	}
	each := total / min(time.Duration(instances[0].AtOnce(b.options.Slots)), total/(batchWorth+instances[0].Source.Startup)+1)
	if first := instances[0]; !suites.TraitsOf(first.Kind).EndsEarly {
		each = min(each, longestBatch(first.Test))
	}
	for len(instances) > 0 {
		n := 0
		for sum := time.Duration(0); n < min(len(instances), maxBatch) && sum <= each; n++ {
			sum += lengths[n]
		}
		parts, instances, lengths = append(parts, instances[:n:n]), instances[n:], lengths[n:]
	}
	return parts
}

// lengths guesses how long each instance will take in a batch.
func (b *batcher) lengths(instances []*instance) (lengths []time.Duration) {
	// A test's time in its own process is mostly the wait for a context, which
	// varies. Only what is well beyond the usual can be work of its own.
	var alone []time.Duration
	for _, in := range instances {
		alone = append(alone, b.options.History.Tests[in.ID].Duration.Duration())
	}
	slices.Sort(alone)
	startup := min(2*alone[len(alone)/2], maxStartup)
	least := time.Duration(float64(unknownLength) * b.options.Slowdown(instances[0].Tool))
	for _, in := range instances {
		if t := b.options.History.Tests[in.ID]; t.Batched != nil {
			lengths = append(lengths, t.Length(true)+time.Millisecond)
		} else {
			lengths = append(lengths, max(t.Length(false)-startup, least))
		}
	}
	return lengths
}

// jobsFor returns one job for the instances, or one each if batching them has
// not paid. They have been in this many batches that were dropped.
func (b *batcher) jobsFor(instances []*instance, c result.Conditions, dropped int) (jobs []*job) {
	together := len(instances) > 1 && b.lossesLeft[keyOf(instances[0].Test)] > 0 && dropped < maxDropped
	if c.Changes.Put(result.Batch, together && !c.FollowsOthers()); together {
		return []*job{{instances: instances, Conditions: c, dropped: dropped}}
	}
	for _, in := range instances {
		jobs = append(jobs, jobFor(in, c))
	}
	return jobs
}

// inHalves is jobsFor in two parts, if another slot could take one.
func (b *batcher) inHalves(instances []*instance, c result.Conditions, dropped int) []*job {
	half := 0
	if instances[0].AtOnce(b.options.Slots) > 1 && !c.FollowsOthers() {
		half = len(instances) / 2
	}
	return slices.Concat(b.jobsFor(instances[:half], c, dropped), b.jobsFor(instances[half:], c, dropped))
}
