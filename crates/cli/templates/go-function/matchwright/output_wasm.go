package matchwright

import (
	"encoding/json"
	"fmt"
	"strings"

	"matchwright/anypb"
)

// A number for some of the proposals. Nearly all have a score and an explanation, so those go whole.
type numbered struct {
	proposals []uint32
	values    []float64
}

func (n *numbered) add(proposal uint32, value float64) {
	n.proposals, n.values = append(n.proposals, proposal), append(n.values, value)
}

func send(output *Output, askedAbout []int, out handle) {
	var teamCounts, ticketCounts, tickets []uint32
	for place := range output.Proposals {
		teams := output.Proposals[place].Teams
		teamCounts = append(teamCounts, uint32(len(teams)))
		for _, team := range teams {
			ticketCounts = append(ticketCounts, uint32(len(team)))
			for _, ticket := range team {
				tickets = append(tickets, rowNumber(ticket))
			}
		}
	}
	outputPropose(out, pass(teamCounts), pass(ticketCounts), pass(tickets))

	var scores numbered
	var extensions []wireProposalExtension
	explained := map[string]*numbered{}
	for place := range output.Proposals {
		proposal := &output.Proposals[place]
		if !proposal.unscored {
			scores.add(uint32(place), proposal.Score)
		}
		for name, value := range proposal.Explain {
			if explained[name] == nil {
				explained[name] = &numbered{}
			}
			explained[name].add(uint32(place), value)
		}
		attach(proposal, uint32(place), out)
		extensions = extend(extensions, uint32(place), option[uint32]{}, proposal.Extensions)
		for _, ticket := range sortedKeys(proposal.TicketExtensions) {
			holder := option[uint32]{true, rowNumber(ticket)}
			extensions = extend(extensions, uint32(place), holder, proposal.TicketExtensions[ticket])
		}
	}
	outputSetExtensions(out, pass(extensions))
	outputSetScores(out, pass(scores.proposals), pass(scores.values))
	for _, name := range sortedKeys(explained) {
		outputExplain(out, name, pass(explained[name].proposals), pass(explained[name].values))
	}

	for _, ticket := range sortedKeys(output.GivenUp) {
		utf8, offsets := alone(output.GivenUp[ticket])
		outputGiveUp(out, one(rowNumber(ticket)), utf8, offsets)
	}
	var reports []wireWaiting
	for _, ticket := range askedAbout {
		if it, ok := output.Waiting[ticket]; ok {
			clears := option[float64]{it.ClearsInSeconds != 0, it.ClearsInSeconds}
			reports = append(reports, wireWaiting{uint32(ticket), numbersOf(it.Windows), textOf(it.Obstacle), clears})
		}
	}
	outputReportWaiting(out, pass(reports))
	outputAddNotices(out, pass(each(sortedKeys(output.Notices), func(code string) wireNotice {
		return wireNotice{textOf(code), textOf(output.Notices[code].Text), numbersOf(output.Notices[code].Numbers)}
	})))
	if output.Memory != nil {
		outputRemember(out, pass(output.Memory))
	}
}

func attach(proposal *Proposal, place uint32, out handle) {
	for _, region := range proposal.Regions {
		utf8, offsets := alone(region)
		outputAddRegions(out, one(place), utf8, offsets)
	}
	for _, note := range proposal.Notes {
		utf8, offsets := alone(note)
		outputAddNotes(out, one(place), utf8, offsets)
	}
	for _, team := range proposal.Bots {
		outputAddBots(out, one(place), one(rowNumber(team)))
	}
	for team, count := range proposal.EmptyPlaces {
		outputAddEmptyPlaces(out, one(place), one(uint32(team)), one(rowNumber(count)))
	}
	for _, name := range sortedKeys(proposal.Properties) {
		utf8, offsets := jsonOf(name, proposal.Properties[name])
		outputSetProperty(out, name, one(place), utf8, offsets)
	}
	for _, player := range sortedKeys(proposal.PlayerProperties) {
		for _, name := range sortedKeys(proposal.PlayerProperties[player]) {
			utf8, offsets := jsonOf(name, proposal.PlayerProperties[player][name])
			outputSetPlayerProperty(out, name, one(place), one(rowNumber(player)), utf8, offsets)
		}
	}
	if it := proposal.Backfill; it != nil {
		backfill := wireBackfill{
			proposal: place, clear: it.Clear, numbers: numbersOf(it.Numbers), texts: namedOf(it.Texts, textOf),
			tags: listOf(each(it.Tags, textOf)), extensions: namedOf(it.Extensions, extensionOf),
		}
		if it.Row != nil {
			backfill.row = option[uint32]{true, rowNumber(*it.Row)}
		}
		outputSetBackfills(out, one(backfill))
	}
}

func extend(
	all []wireProposalExtension, place uint32, ticket option[uint32], extensions map[string]*anypb.Any,
) []wireProposalExtension {
	for name, it := range extensions {
		all = append(all, wireProposalExtension{place, ticket, named[wireExtension]{textOf(name), extensionOf(it)}})
	}
	return all
}

func one[T any](item T) argument { return pass([]T{item}) }

// alone is a column of one text.
func alone(text string) (utf8, offsets argument) {
	text = strings.ToValidUTF8(text, "\uFFFD")
	return argument(text), pass([]uint32{0, uint32(len(text))})
}

func jsonOf(name string, value any) (utf8, offsets argument) {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("the property %s: %v", name, err))
	}
	return alone(string(encoded))
}

func extensionOf(it *anypb.Any) wireExtension {
	return wireExtension{textOf(it.GetTypeUrl()), listOf(it.GetValue())}
}

func namedOf[A, B any](all map[string]A, convert func(A) B) list[named[B]] {
	return listOf(each(sortedKeys(all), func(name string) named[B] {
		return named[B]{textOf(name), convert(all[name])}
	}))
}

func numbersOf(all map[string]float64) list[named[float64]] {
	return namedOf(all, func(number float64) float64 { return number })
}
