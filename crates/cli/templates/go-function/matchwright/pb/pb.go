// Package pb has the messages of Open Match that a match function uses, under the names of
// open-match.dev/open-match/pkg/pb. A getter may be called on nil.
package pb

import (
	"matchwright/anypb"
	"matchwright/timestamppb"
	"matchwright/wrapperspb"
)

func orZero[T any](message *T) *T {
	if message == nil {
		return new(T)
	}
	return message
}

type Ticket struct {
	Id              string
	SearchFields    *SearchFields
	Extensions      map[string]*anypb.Any
	PersistentField map[string]*anypb.Any
	CreateTime      *timestamppb.Timestamp
}

func (x *Ticket) GetId() string                             { return orZero(x).Id }
func (x *Ticket) GetSearchFields() *SearchFields            { return orZero(x).SearchFields }
func (x *Ticket) GetExtensions() map[string]*anypb.Any      { return orZero(x).Extensions }
func (x *Ticket) GetPersistentField() map[string]*anypb.Any { return orZero(x).PersistentField }
func (x *Ticket) GetCreateTime() *timestamppb.Timestamp     { return orZero(x).CreateTime }

type SearchFields struct {
	DoubleArgs map[string]float64
	StringArgs map[string]string
	Tags       []string
}

func (x *SearchFields) GetDoubleArgs() map[string]float64 { return orZero(x).DoubleArgs }
func (x *SearchFields) GetStringArgs() map[string]string  { return orZero(x).StringArgs }
func (x *SearchFields) GetTags() []string                 { return orZero(x).Tags }

// A Backfill without an Id is a new one. The backend keeps Generation, which is 0 here.
type Backfill struct {
	Id              string
	SearchFields    *SearchFields
	Extensions      map[string]*anypb.Any
	PersistentField map[string]*anypb.Any
	CreateTime      *timestamppb.Timestamp
	Generation      int64
}

func (x *Backfill) GetId() string                             { return orZero(x).Id }
func (x *Backfill) GetSearchFields() *SearchFields            { return orZero(x).SearchFields }
func (x *Backfill) GetExtensions() map[string]*anypb.Any      { return orZero(x).Extensions }
func (x *Backfill) GetPersistentField() map[string]*anypb.Any { return orZero(x).PersistentField }
func (x *Backfill) GetCreateTime() *timestamppb.Timestamp     { return orZero(x).CreateTime }
func (x *Backfill) GetGeneration() int64                      { return orZero(x).Generation }

type Pool struct {
	Name                string
	DoubleRangeFilters  []*DoubleRangeFilter
	StringEqualsFilters []*StringEqualsFilter
	TagPresentFilters   []*TagPresentFilter
	CreatedBefore       *timestamppb.Timestamp
	CreatedAfter        *timestamppb.Timestamp
}

func (x *Pool) GetName() string                               { return orZero(x).Name }
func (x *Pool) GetDoubleRangeFilters() []*DoubleRangeFilter   { return orZero(x).DoubleRangeFilters }
func (x *Pool) GetStringEqualsFilters() []*StringEqualsFilter { return orZero(x).StringEqualsFilters }
func (x *Pool) GetTagPresentFilters() []*TagPresentFilter     { return orZero(x).TagPresentFilters }
func (x *Pool) GetCreatedBefore() *timestamppb.Timestamp      { return orZero(x).CreatedBefore }
func (x *Pool) GetCreatedAfter() *timestamppb.Timestamp       { return orZero(x).CreatedAfter }

type DoubleRangeFilter_Exclude int32

const (
	DoubleRangeFilter_NONE DoubleRangeFilter_Exclude = iota
	DoubleRangeFilter_MIN
	DoubleRangeFilter_MAX
	DoubleRangeFilter_BOTH
)

type DoubleRangeFilter struct {
	DoubleArg string
	Min, Max  float64
	Exclude   DoubleRangeFilter_Exclude
}

func (x *DoubleRangeFilter) GetDoubleArg() string                  { return orZero(x).DoubleArg }
func (x *DoubleRangeFilter) GetMin() float64                       { return orZero(x).Min }
func (x *DoubleRangeFilter) GetMax() float64                       { return orZero(x).Max }
func (x *DoubleRangeFilter) GetExclude() DoubleRangeFilter_Exclude { return orZero(x).Exclude }

type StringEqualsFilter struct {
	StringArg, Value string
}

func (x *StringEqualsFilter) GetStringArg() string { return orZero(x).StringArg }
func (x *StringEqualsFilter) GetValue() string     { return orZero(x).Value }

type TagPresentFilter struct {
	Tag string
}

func (x *TagPresentFilter) GetTag() string { return orZero(x).Tag }

type MatchProfile struct {
	Name       string
	Pools      []*Pool
	Extensions map[string]*anypb.Any
}

func (x *MatchProfile) GetName() string                      { return orZero(x).Name }
func (x *MatchProfile) GetPools() []*Pool                    { return orZero(x).Pools }
func (x *MatchProfile) GetExtensions() map[string]*anypb.Any { return orZero(x).Extensions }

// A Match gets its MatchId, MatchProfile, MatchFunction and AllocateGameserver from the backend.
type Match struct {
	MatchId            string
	MatchProfile       string
	MatchFunction      string
	Tickets            []*Ticket
	Extensions         map[string]*anypb.Any
	Backfill           *Backfill
	AllocateGameserver bool
}

func (x *Match) GetMatchId() string                   { return orZero(x).MatchId }
func (x *Match) GetMatchProfile() string              { return orZero(x).MatchProfile }
func (x *Match) GetMatchFunction() string             { return orZero(x).MatchFunction }
func (x *Match) GetTickets() []*Ticket                { return orZero(x).Tickets }
func (x *Match) GetExtensions() map[string]*anypb.Any { return orZero(x).Extensions }
func (x *Match) GetBackfill() *Backfill               { return orZero(x).Backfill }
func (x *Match) GetAllocateGameserver() bool          { return orZero(x).AllocateGameserver }

// DefaultEvaluationCriteria scores a match, as its extension "evaluation_input".
type DefaultEvaluationCriteria struct {
	Score float64
}

func (x *DefaultEvaluationCriteria) GetScore() float64 { return orZero(x).Score }

func (*DefaultEvaluationCriteria) TypeName() string { return "openmatch.DefaultEvaluationCriteria" }

// On the wire it is a DoubleValue.
func (x *DefaultEvaluationCriteria) Marshal() []byte {
	return wrapperspb.Double(x.GetScore()).Marshal()
}

func (x *DefaultEvaluationCriteria) Unmarshal(bytes []byte) error {
	var score wrapperspb.DoubleValue
	err := score.Unmarshal(bytes)
	x.Score = score.Value
	return err
}
