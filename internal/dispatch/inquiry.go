package dispatch

import (
	"slices"

	"github.com/cordon-ci/cordon/internal/result"
	"github.com/cordon-ci/cordon/internal/verdict"
)

const (
	// minAlike is how many tests must fail in one way for it to pay to confirm
	// them together.
	minAlike = 4
	// samplesPerStep makes the number of confirmations under way double for as
	// long as they all fail.
	samplesPerStep = 2
)

// inquiry confirms the failures of a batch that ran to its end.
//
// They are sorted into kinds that failed in the same words. One of each kind, its
// sample, is run alone. If that fails in the same way, the others of the kind are
// confirmed in one new process that has no other test. If it passes, the batch may
// have been polluted, and so the failures not yet looked into run in a new batch.
type inquiry struct {
	batch *job
	kinds [][]share // those not yet looked into; the last of each is its sample
}

// sampling is a kind whose sample is being judged.
type sampling struct {
	*inquiry
	likeness verdict.Likeness
	others   []share
}

func likenessOf(a result.Attempt) verdict.Likeness { return verdict.LikenessOf(a.Status, a.Message) }

// inquire begins to confirm a batch's failures. The first is a kind of its own,
// since nothing that failed before it can be to blame.
func (d *Dispatcher) inquire(batch *job, failures []share) {
	q, alike := &inquiry{batch: batch, kinds: [][]share{failures[:1]}}, map[verdict.Likeness][]share{}
	for _, s := range failures[1:] {
		alike[likenessOf(s.attempt)] = append(alike[likenessOf(s.attempt)], s)
	}
	for _, s := range failures[1:] {
		if kind := alike[likenessOf(s.attempt)]; len(kind) < minAlike {
			q.kinds = append(q.kinds, []share{s})
		} else if kind[0].instance == s.instance {
			q.kinds = append(q.kinds, kind)
		}
	}
	d.record(failures[0].event())
	d.takeSamples(q)
}

func (d *Dispatcher) takeSamples(q *inquiry) {
	for n := 0; n < samplesPerStep && len(q.kinds) > 0; n++ {
		kind := q.kinds[0]
		sample := kind[len(kind)-1]
		q.kinds = q.kinds[1:]
		d.samples[sample.instance] = sampling{q, likenessOf(sample.attempt), kind[:len(kind)-1]}
		d.proceed(sample.instance, sample.attempt)
	}
}

// learnFromSample goes on with an inquiry, if the instance was one of its samples.
func (d *Dispatcher) learnFromSample(in *instance, r result.Result) {
	s, sampled := d.samples[in]
	if delete(d.samples, in); !sampled || d.stopped != nil {
		return
	}
	switch {
	case !r.Status.Red() && !r.PoolsOn: // with pools off, as in the batch, that one failed alone too
		d.runAgain(s.batch, slices.Concat(append(s.kinds, s.others)...))
		s.kinds = nil
	case len(s.others) > 0 && verdict.LikenessOf(r.Status, r.Message) == s.likeness:
		j := &job{Conditions: result.Conditions{Purpose: result.Confirm, Batch: true, Alike: true, GPUNumbers: s.batch.GPUNumbers}}
		j.KeepPools = slices.ContainsFunc(r.Attempts, func(a result.Attempt) bool { return a.KeepPools })
		for _, other := range s.others {
			other.instance.attempts = append(other.instance.attempts, other.attempt)
			j.instances = append(j.instances, other.instance)
		}
		d.follow(j)
	default:
		s.kinds = slices.AppendSeq(s.kinds, slices.Chunk(s.others, 1))
	}
	d.takeSamples(s.inquiry)
}

// runAgain forgets some failures of a batch, and puts their tests in a new one.
func (d *Dispatcher) runAgain(batch *job, failures []share) {
	if len(failures) == 0 {
		return
	}
	failed := map[*instance]bool{}
	for _, s := range failures {
		failed[s.instance] = true
	}
	inOrder := slices.DeleteFunc(slices.Clone(batch.instances), func(in *instance) bool { return !failed[in] })
	d.follow(d.batches.jobsFor(inOrder, batch.Conditions, batch.dropped+1)...)
}

// reviewAlike lets the failures stand that recurred in the same words. Any other
// test of the process is confirmed alone after all.
func reviewAlike(j *job, e JobEnded) (o batchOutcome) {
	process := e.Attempts[max(e.Suspect, 0)]
	o.evidence = evidenceOf(j, process, false, false)
	sound := e.Orderly && process.Void == "" && !gpuTrouble(process)
	for i, in := range j.instances {
		a, before := e.Attempts[i], in.attempts[len(in.attempts)-1]
		if a.Findings = nil; sound && likenessOf(a) == likenessOf(before) {
			o.shares = append(o.shares, share{in, a})
		} else {
			o.again = append(o.again, jobFor(in, result.Conditions{Purpose: result.Confirm, Guard: before.Guard, GPUNumbers: before.GPUNumbers}))
		}
	}
	return o
}
