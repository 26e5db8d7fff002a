// Pairs tickets whose ratings are close, and asks less of them the longer they wait.
package main

import (
	"cmp"
	"slices"

	"matchwright"
)

// Rivals has the parameters, which a queue can change without a new build.
type Rivals struct {
	Window   float64 `json:"window" min:"0" doc:"The rating gap that a new ticket accepts."`
	Widening float64 `json:"widening" min:"0" doc:"How much the window grows each second."`
}

func (r *Rivals) Run(in matchwright.Input, out *matchwright.Output) error {
	// Tickets and players are row numbers. Fetch each column once, outside the loops.
	ratings, parties, waits := in.Players().Numbers("rating", 1500), in.Parties(), in.Tickets().Waits()
	rating := func(ticket int) float64 { return ratings[parties[ticket][0]] }
	window := func(ticket int) float64 { return r.Window + r.Widening*waits[ticket] }

	for _, pool := range in.Pools() {
		tickets := pool.Tickets
		slices.SortFunc(tickets, func(a, b int) int { return cmp.Or(cmp.Compare(rating(a), rating(b)), a-b) })
		for place := 0; place < len(tickets); place++ {
			a, b := tickets[place], tickets[min(place+1, len(tickets)-1)]
			if gap := rating(b) - rating(a); a != b && gap <= min(window(a), window(b)) {
				out.Propose(matchwright.Proposal{Teams: [][]int{{a}, {b}}, Score: -gap})
				place++
			} else {
				// This is what `matchwright explain` says of the ticket.
				out.Waiting[a] = matchwright.Waiting{Obstacle: "no free opponent is close enough in rating"}
			}
		}
	}
	return nil
}

func init() { matchwright.Export(&Rivals{Window: 100, Widening: 10}) }

// It never runs, but Go asks for it.
func main() {}
