// The starter function, with modes that use the whole helper or go wrong.
package main

import (
	crypto "crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand"
	"os"
	"runtime"
	"time"

	mw "matchwright"
	"matchwright/anypb"
	"matchwright/pb"
	"matchwright/wrapperspb"
)

type Probe struct {
	Rivals
	Mode  string              `json:"mode"`
	Sizes []uint8             `json:"sizes"`
	Words map[string][]string `json:"words"`
	ID    int64               `json:"id"`
}

func (p *Probe) Validate() error {
	if p.Mode == "" {
		return errors.New("mode: is empty")
	}
	return nil
}

func (p *Probe) Run(in mw.Input, out *mw.Output) error {
	switch p.Mode {
	case "starter":
		return p.Rivals.Run(in, out)
	case "parameters":
		return json.NewEncoder(os.Stdout).Encode([]any{p.Window, p.Words})
	case "echo":
		return json.NewEncoder(os.Stdout).Encode(echo(in))
	case "everything":
		everything(in, out)
	case "dice":
		order := map[int]bool{}
		for key := range 20 {
			order[key] = true
		}
		for key := range order {
			fmt.Print(key, " ")
		}
		fmt.Print(rand.Float64(), crypto.Text())
	case "exact":
		fmt.Println(p.ID)
	case "clock":
		fmt.Println(time.Now().UnixMilli())
	case "fail":
		fmt.Println(1 / len(p.Sizes))
	case "negative_row":
		out.Propose(mw.Proposal{Teams: [][]int{{-1}}})
	case "refuse":
		return errors.New("no luck")
	case "goroutine":
		go panic("elsewhere")
		time.Sleep(time.Second)
	case "outside":
		start := time.Now()
		time.Sleep(time.Hour)
		_, err := os.ReadFile("main.go")
		fmt.Println(time.Since(start), os.Environ(), err != nil)
	case "garbage":
		// The collector runs while the host copies columns, beside a goroutine that calls the host.
		go func() {
			for {
				in.Name()
				runtime.Gosched()
			}
		}()
		for range 40 {
			in.Players().Numbers("rating", 0)
			in.Players().IDs()
		}
	case "open_match":
		return mw.OpenMatch(mark).Run(in, out)
	case "open_match_echo":
		pools, tickets := in.OpenMatchPools()
		return json.NewEncoder(os.Stdout).Encode([]any{pools, tickets})
	}
	return nil
}

func echo(in mw.Input) map[string]any {
	attributes := func(of mw.Attributes, pings []map[string]float64) []any {
		return []any{of.IDs(), of.Numbers("rating", -1), of.Texts("clan"), of.TextLists("roles"), of.NumberMaps("ranks"), pings}
	}
	seat, pool, game := in.Seated().Seats()[0][0], in.Pools()[0], in.ProfileExtensions()["game"]
	return map[string]any{
		"tickets":    []any{in.Tickets().IDs(), in.Tickets().Waits(), in.Tickets().Tags()},
		"players":    attributes(in.Players(), in.Pings()),
		"seated":     attributes(in.Seated(), in.Seated().Pings()),
		"seat":       []any{seat.Row, seat.Team, seat.Arriving},
		"rows":       []any{in.Parties(), in.RecentOpponents(), pool.Tickets, pool.Backfills},
		"round":      []any{in.Name(), pool.Name, in.UnavailableRegions(), in.Backfills().IDs()},
		"extensions": []string{game.TypeUrl, string(in.Backfills().Entry(0).Extensions["game"].Value)},
	}
}

func everything(in mw.Input, out *mw.Output) {
	game := map[string]*anypb.Any{"game": {TypeUrl: "example.com/Game", Value: []byte{1}}}
	out.Propose(mw.Proposal{
		Teams: [][]int{{0}, {}}, Score: 7, Regions: []string{"eu", "us"}, Bots: []int{1}, EmptyPlaces: []int{0, 2},
		Notes: []string{"é"}, Explain: map[string]float64{"gap": 1}, Extensions: game,
		Properties:       map[string]any{"map": "harbour"},
		PlayerProperties: map[int]map[string]any{1: {"role": "tank"}},
		Backfill:         &mw.Backfill{Numbers: map[string]float64{"open": 1}, Texts: map[string]string{"mode": "ctf"}},
	})
	for _, row := range in.Pools()[0].Backfills {
		out.Propose(mw.Proposal{Backfill: &mw.Backfill{Row: &row, Clear: true, Tags: []string{"late"}, Extensions: game}})
	}
	out.GivenUp[1] = "too late"
	out.Waiting[0] = mw.Waiting{Obstacle: "alone", Windows: map[string]float64{"rating": 5}, ClearsInSeconds: 8}
	out.Notices["slow"] = mw.Notice{Text: "too few", Numbers: map[string]float64{"wait": 3}}
	out.Memory = append(in.Memory(), 255)
}

// mark gives the first ticket its own "mode" as an extension, and the match no score.
func mark(_ *pb.MatchProfile, pools map[string][]*pb.Ticket) ([]*pb.Match, error) {
	ticket := pools["all"][0]
	mode, err := anypb.New(wrapperspb.String(ticket.SearchFields.StringArgs["mode"]))
	ticket.Extensions = map[string]*anypb.Any{"mode": mode}
	return []*pb.Match{{Tickets: []*pb.Ticket{ticket}}}, err
}

// Files start in the order of their names, so this replaces the starter.
func init() { mw.Export(&Probe{Rivals: Rivals{100, 10}, Mode: "starter"}) }
