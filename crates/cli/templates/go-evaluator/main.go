// Where proposals share a ticket, keeps the one with the best score after a bonus for waiting.
package main

import (
	"cmp"
	"slices"

	"matchwright"
)

// Patience has the parameters, which a queue can change without a new build.
type Patience struct {
	Bonus float64 `json:"bonus" min:"0" doc:"What each second of the longest wait is worth."`
}

func (p *Patience) Run(candidates []matchwright.Candidate) ([]int, error) {
	order, worth := make([]int, len(candidates)), make([]float64, len(candidates))
	for place, candidate := range candidates {
		order[place], worth[place] = place, candidate.Score
		if len(candidate.Waits) > 0 {
			worth[place] += p.Bonus * slices.Max(candidate.Waits)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(worth[b], worth[a]) })
	return matchwright.WithoutOverlap(candidates, order), nil
}

func init() { matchwright.Export(&Patience{Bonus: 5}) }

// It never runs, but Go asks for it.
func main() {}
