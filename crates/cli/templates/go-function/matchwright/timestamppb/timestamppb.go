// Package timestamppb stands in for protobuf's.
package timestamppb

import "time"

type Timestamp struct {
	Seconds int64
	Nanos   int32
}

func New(t time.Time) *Timestamp { return &Timestamp{t.Unix(), int32(t.Nanosecond())} }

func Now() *Timestamp { return New(time.Now()) }

func (x *Timestamp) AsTime() time.Time {
	if x == nil {
		return time.Unix(0, 0).UTC()
	}
	return time.Unix(x.Seconds, int64(x.Nanos)).UTC()
}

func (x *Timestamp) GetSeconds() int64 { return x.AsTime().Unix() }
func (x *Timestamp) GetNanos() int32   { return int32(x.AsTime().Nanosecond()) }
