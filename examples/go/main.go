// A match function written for Open Match. Only its imports and its last lines know of Matchwright.
package main

import (
	"fmt"
	"log"
	"sort"
	"time"

	"matchwright"
	"matchwright/anypb"
	"matchwright/pb"
	"matchwright/wrapperspb"
)

const openSlots = "open-slots"

// makeMatches fills each pool's backfills with its oldest tickets, and makes lobbies of the others
// by level. A last lobby that is short opens a backfill.
func makeMatches(
	profile *pb.MatchProfile, poolTickets map[string][]*pb.Ticket, poolBackfills map[string][]*pb.Backfill,
) ([]*pb.Match, error) {
	var size wrapperspb.Int32Value
	if err := profile.GetExtensions()["lobby-size"].UnmarshalTo(&size); err != nil || size.Value < 1 {
		return nil, fmt.Errorf("profile %s needs a lobby-size of 1 or more", profile.GetName())
	}

	var matches []*pb.Match
	for _, pool := range profile.GetPools() {
		tickets := poolTickets[pool.GetName()]
		log.Printf("pool %s has %d tickets", pool.GetName(), len(tickets))
		seat := func(slots int, backfill *pb.Backfill) error {
			taken := min(slots, len(tickets))
			match, err := newMatch(profile, tickets[:taken], slots-taken, backfill)
			matches, tickets = append(matches, match), tickets[taken:]
			return err
		}

		for _, backfill := range poolBackfills[pool.GetName()] {
			var slots wrapperspb.Int32Value
			if err := backfill.GetExtensions()[openSlots].UnmarshalTo(&slots); err != nil {
				return nil, err
			}
			if slots.Value > 0 && len(tickets) > 0 {
				if err := seat(int(slots.Value), backfill); err != nil {
					return nil, err
				}
			}
		}

		sort.SliceStable(tickets, func(i, j int) bool { return level(tickets[i]) < level(tickets[j]) })
		for len(tickets) > 0 {
			var backfill *pb.Backfill
			if len(tickets) < int(size.Value) {
				backfill = &pb.Backfill{SearchFields: fieldsWithin(pool)}
			}
			if err := seat(int(size.Value), backfill); err != nil {
				return nil, err
			}
		}
	}
	return matches, nil
}

func newMatch(profile *pb.MatchProfile, tickets []*pb.Ticket, slotsLeft int, backfill *pb.Backfill) (*pb.Match, error) {
	// Where matches overlap, the one that has waited longer wins.
	var waited time.Duration
	for _, ticket := range tickets {
		waited += time.Since(ticket.GetCreateTime().AsTime())
	}
	score, err := anypb.New(&pb.DefaultEvaluationCriteria{Score: waited.Seconds()})
	if err != nil {
		return nil, err
	}
	if backfill != nil {
		slots, err := anypb.New(wrapperspb.Int32(int32(slotsLeft)))
		if err != nil {
			return nil, err
		}
		backfill.Extensions = map[string]*anypb.Any{openSlots: slots}
	}
	return &pb.Match{
		MatchId:      fmt.Sprintf("%s-%s", profile.GetName(), tickets[0].GetId()),
		MatchProfile: profile.GetName(),
		Tickets:      tickets,
		Backfill:     backfill,
		Extensions:   map[string]*anypb.Any{"evaluation_input": score},
	}, nil
}

// fieldsWithin passes the pool's filters, so that the next round finds the backfill there.
func fieldsWithin(pool *pb.Pool) *pb.SearchFields {
	fields := &pb.SearchFields{DoubleArgs: map[string]float64{}, StringArgs: map[string]string{}}
	for _, filter := range pool.GetDoubleRangeFilters() {
		fields.DoubleArgs[filter.DoubleArg] = filter.Min/2 + filter.Max/2
	}
	for _, filter := range pool.GetStringEqualsFilters() {
		fields.StringArgs[filter.StringArg] = filter.Value
	}
	for _, filter := range pool.GetTagPresentFilters() {
		fields.Tags = append(fields.Tags, filter.Tag)
	}
	return fields
}

func level(ticket *pb.Ticket) float64 { return ticket.GetSearchFields().GetDoubleArgs()["level"] }

// These two take the place of the gRPC server and its calls to the query service.
func init() { matchwright.Export(matchwright.OpenMatchBackfills(makeMatches)) }
func main() {}
