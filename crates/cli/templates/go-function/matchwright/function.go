// Package matchwright has what a match function is given, and what it decides. Tickets and players
// are row numbers.
package matchwright

import (
	"matchwright/anypb"
	"matchwright/pb"
)

// A Function is a pointer to a struct, whose exported fields are its parameters. Their tags are
// json, doc, min and max. What it prints goes to the run's log.
type Function interface {
	Run(in Input, out *Output) error
}

var exported Function

// Export makes the module this function, with its fields as the defaults. Call it in init.
func Export(function Function) { exported = function }

// Input is one run's input. Each call copies from the host, so make it once, outside your loops.
// time.Now is the round's time, and math/rand is seeded from the round.
type Input interface {
	// Tickets are waiting parties, oldest first.
	Tickets() Table
	// Players are their players, party by party.
	Players() Table
	// Backfills are free places on running game servers, oldest first.
	Backfills() Table
	// Seated are the players of the backfills' matches.
	Seated() Seated
	Pools() []Pool
	// Parties has each ticket's rows in Players, leader first.
	Parties() [][]int
	// Pings has each player's round-trip milliseconds by region.
	Pings() []map[string]float64
	// RecentOpponents has, for each player, those of this run whom they lately played, latest first.
	RecentOpponents() [][]int
	UnavailableRegions() []string
	// Name is that of the queue, or of the Open Match profile.
	Name() string
	ProfileExtensions() map[string]*anypb.Any
	// OpenMatchPools has each of Pools as Open Match shows it, with its filters and whole tickets.
	OpenMatchPools() ([]*pb.Pool, [][]*pb.Ticket)
	// Memory is what this queue's last run of this module left. It is empty at first, or if lost.
	Memory() []byte
}

// Attributes gives a value for each row.
type Attributes interface {
	IDs() []string
	// Numbers has otherwise for a row without a finite number.
	Numbers(name string, otherwise float64) []float64
	// Texts has "" for a row without a text.
	Texts(name string) []string
	TextLists(name string) [][]string
	NumberMaps(name string) []map[string]float64
}

type Table interface {
	Attributes
	// Waits are in seconds.
	Waits() []float64
	Tags() [][]string
	// Entry is one whole row with its extensions, as Open Match shows a ticket. It is far slower
	// than a column.
	Entry(row int) *pb.Ticket
}

type Seated interface {
	Attributes
	// Seats has each backfill's, team after team.
	Seats() [][]Seat
	Pings() []map[string]float64
}

type Seat struct {
	// Row is the player's in Seated.
	Row, Team int
	// Arriving is true of a joiner who may yet fail to take the seat.
	Arriving bool
}

// A Pool has the rows that pass one set of filters, oldest first. Pools may overlap.
type Pool struct {
	Name               string
	Tickets, Backfills []int
}

// Output is what a run decides. Its maps are ready to be written to.
type Output struct {
	Proposals []Proposal
	// Waiting says what keeps each ticket from a match.
	Waiting map[int]Waiting
	// GivenUp has tickets to end, each with a reason that its players see. Do not also propose them.
	GivenUp map[int]string
	// Notices has up to 8, by code. Codes and the names of numbers are made of a-z, 0-9 and _.
	Notices map[string]Notice
	// Memory is up to 256 KiB for the next run. With nil, that gets what this one got.
	Memory []byte
}

func NewOutput() *Output {
	return &Output{Waiting: map[int]Waiting{}, GivenUp: map[int]string{}, Notices: map[string]Notice{}}
}

func (o *Output) Propose(proposal Proposal) { o.Proposals = append(o.Proposals, proposal) }

// A Proposal may share tickets with others. The evaluator then chooses, by default the higher Score.
type Proposal struct {
	Teams [][]int
	Score float64
	// Regions are those that every player accepts, best first.
	Regions []string
	// Bots has the team of each bot.
	Bots []int
	// EmptyPlaces has, for each team, how many players it starts short of.
	EmptyPlaces []int
	// Properties are for the game server and the players, such as a map. Any value that fits JSON.
	Properties map[string]any
	// PlayerProperties are by the player's row.
	PlayerProperties map[int]map[string]any
	Explain          map[string]float64
	Notes            []string
	Extensions       map[string]*anypb.Any
	// TicketExtensions are by the ticket's row, for an Open Match director.
	TicketExtensions map[int]map[string]*anypb.Any
	Backfill         *Backfill

	unscored bool
}

// Backfill is the one that a proposal opens, with what to add to it.
type Backfill struct {
	// Row is of the backfill to fill instead.
	Row *int
	// Clear drops what that had.
	Clear      bool
	Numbers    map[string]float64
	Texts      map[string]string
	Tags       []string
	Extensions map[string]*anypb.Any
}

type Waiting struct {
	Obstacle string
	// Windows says how wide the ticket searches now, by name.
	Windows map[string]float64
	// ClearsInSeconds is when the obstacle should give way, or 0 if that is not known.
	ClearsInSeconds float64
}

// A Notice is about the whole queue, whose status shows it until the next round.
type Notice struct {
	Text    string
	Numbers map[string]float64
}
