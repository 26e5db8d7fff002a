package matchwright

import (
	"bytes"
	"fmt"
	"runtime/debug"
	"slices"

	"matchwright/anypb"
	"matchwright/pb"
)

// OpenMatch makes a Function of one written for Open Match. It gets the tickets by pool, as from
// matchfunction.QueryPools. Each match becomes one team.
type OpenMatch func(profile *pb.MatchProfile, poolTickets map[string][]*pb.Ticket) ([]*pb.Match, error)

// OpenMatchBackfills is OpenMatch for a function that also reads the pools' backfills.
type OpenMatchBackfills func(
	profile *pb.MatchProfile, poolTickets map[string][]*pb.Ticket, poolBackfills map[string][]*pb.Backfill,
) ([]*pb.Match, error)

func (makeMatches OpenMatch) Run(in Input, out *Output) error {
	return OpenMatchBackfills(func(
		profile *pb.MatchProfile, poolTickets map[string][]*pb.Ticket, _ map[string][]*pb.Backfill,
	) ([]*pb.Match, error) {
		return makeMatches(profile, poolTickets)
	}).Run(in, out)
}

func (makeMatches OpenMatchBackfills) Run(in Input, out *Output) error {
	profile := &pb.MatchProfile{Name: in.Name(), Extensions: in.ProfileExtensions()}
	poolTickets, poolBackfills := map[string][]*pb.Ticket{}, map[string][]*pb.Backfill{}
	// Nearly all that is read stays in use, so the collector would only look at it again and again.
	gcPercent := debug.SetGCPercent(-1)
	var allTickets [][]*pb.Ticket
	profile.Pools, allTickets = in.OpenMatchPools()
	rows := rowsByID{make(map[string]givenTicket, len(in.Tickets().Waits())), map[string]int{}}
	for number, pool := range in.Pools() {
		tickets := allTickets[number]
		for place, ticket := range tickets {
			given := givenTicket{row: pool.Tickets[place]}
			for name, it := range ticket.Extensions {
				given.extensions = append(given.extensions, givenExtension{name, *it})
			}
			rows.tickets[ticket.Id] = given
		}
		var backfills []*pb.Backfill
		for _, row := range pool.Backfills {
			it := in.Backfills().Entry(row)
			rows.backfills[it.Id] = row
			backfills = append(backfills, &pb.Backfill{
				Id: it.Id, SearchFields: it.SearchFields, CreateTime: it.CreateTime,
				Extensions: it.Extensions, PersistentField: it.PersistentField,
			})
		}
		poolTickets[pool.Name], poolBackfills[pool.Name] = tickets, backfills
	}
	debug.SetGCPercent(gcPercent)

	matches, err := makeMatches(profile, poolTickets, poolBackfills)
	if err != nil {
		return err
	}
	out.Proposals = slices.Grow(out.Proposals, len(matches))
	for _, match := range matches {
		proposal, err := rows.proposalOf(match)
		if err != nil {
			return fmt.Errorf("match %q: %w", match.GetMatchId(), err)
		}
		out.Propose(proposal)
	}
	return nil
}

type rowsByID struct {
	tickets   map[string]givenTicket
	backfills map[string]int
}

// What a ticket had already is not sent back, where it would count against the proposal's size.
type givenTicket struct {
	row        int
	extensions []givenExtension
}

type givenExtension struct {
	name string
	anypb.Any
}

func (t givenTicket) had(name string, it *anypb.Any) bool {
	return slices.ContainsFunc(t.extensions, func(old givenExtension) bool {
		return old.name == name && old.TypeUrl == it.GetTypeUrl() && bytes.Equal(old.Value, it.GetValue())
	})
}

func (rows rowsByID) proposalOf(match *pb.Match) (Proposal, error) {
	var criteria pb.DefaultEvaluationCriteria
	score := match.GetExtensions()["evaluation_input"]
	unscored := score == nil || score.UnmarshalTo(&criteria) != nil
	proposal := Proposal{Score: criteria.Score, unscored: unscored, Extensions: match.GetExtensions()}

	team := make([]int, 0, len(match.GetTickets()))
	for _, ticket := range match.GetTickets() {
		given, ok := rows.tickets[ticket.GetId()]
		if !ok {
			return proposal, fmt.Errorf("ticket %q is in none of the pools", ticket.GetId())
		}
		team = append(team, given.row)
		for name, it := range ticket.Extensions {
			if given.had(name, it) {
				continue
			}
			if proposal.TicketExtensions == nil {
				proposal.TicketExtensions = map[int]map[string]*anypb.Any{}
			}
			if proposal.TicketExtensions[given.row] == nil {
				proposal.TicketExtensions[given.row] = map[string]*anypb.Any{}
			}
			proposal.TicketExtensions[given.row][name] = it
		}
	}
	proposal.Teams = [][]int{team}

	if it := match.GetBackfill(); it != nil {
		fields := it.GetSearchFields()
		proposal.Backfill = &Backfill{
			Clear: true, Extensions: it.Extensions,
			Numbers: fields.GetDoubleArgs(), Texts: fields.GetStringArgs(), Tags: fields.GetTags(),
		}
		if row, ok := rows.backfills[it.Id]; ok {
			proposal.Backfill.Row = &row
		} else if it.Id != "" {
			return proposal, fmt.Errorf("backfill %q is in none of the pools", it.Id)
		}
	}
	return proposal, nil
}
