// Package matchwright has what an evaluator is given.
package matchwright

import "slices"

// An Evaluator is a pointer to a struct, whose exported fields are its parameters. Their tags are
// json, doc, min and max. What it prints goes to the run's log.
type Evaluator interface {
	// Run gives the places of the proposals to accept, each once, best first.
	Run(candidates []Candidate) ([]int, error)
}

var exported Evaluator

// Export makes the module this evaluator, with its fields as the defaults. Call it in init.
func Export(evaluator Evaluator) { exported = evaluator }

// A Candidate is one proposal.
type Candidate struct {
	// Tickets has their ids, and Waits the seconds that each has waited.
	Tickets []string
	Waits   []float64
	// Score is 0 if it has none. It may be NaN.
	Score    float64
	HasScore bool
	// Backfill is the id of the one that it fills, or "".
	Backfill string
	// Profile is the name of its queue or Open Match profile.
	Profile, Function string
	// Remote is whether a remote function made it.
	Remote bool
}

// WithoutOverlap keeps each proposal that shares no ticket or backfill with one already kept.
func WithoutOverlap(candidates []Candidate, order []int) (kept []int) {
	tickets, backfills := map[string]bool{}, map[string]bool{}
	for _, place := range order {
		it := &candidates[place]
		if backfills[it.Backfill] || slices.ContainsFunc(it.Tickets, func(id string) bool { return tickets[id] }) {
			continue
		}
		kept = append(kept, place)
		backfills[it.Backfill] = it.Backfill != ""
		for _, id := range it.Tickets {
			tickets[id] = true
		}
	}
	return kept
}
