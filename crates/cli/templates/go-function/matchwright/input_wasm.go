package matchwright

import (
	"math"
	"unsafe"

	"matchwright/anypb"
	"matchwright/pb"
)

type input struct{ in handle }

func (i input) Tickets() Table   { return table{i.in, 0} }
func (i input) Players() Table   { return table{i.in, 1} }
func (i input) Backfills() Table { return table{i.in, 2} }
func (i input) Seated() Seated   { return seated(i) }
func (i input) Name() string     { return text(*ask[list[byte]](inputName, i.in)) }
func (i input) Memory() []byte   { return ask[list[byte]](inputMemory, i.in).items() }

func (i input) Pings() []map[string]float64 { return ask[numberMapColumn](inputPings, i.in).all() }

func (i input) Pools() []Pool {
	return each(ask[list[wirePool]](inputPools, i.in).items(), func(it wirePool) Pool {
		return Pool{text(it.name), ints(it.tickets), ints(it.backfills)}
	})
}

func (i input) Parties() [][]int {
	offsets := *ask[list[uint32]](inputPartyOffsets, i.in)
	players := make([]int, offsets.items()[offsets.count-1])
	for row := range players {
		players[row] = row
	}
	return split(players, offsets)
}

func (i input) RecentOpponents() [][]int {
	lists := ask[rowLists](inputRecentOpponents, i.in)
	return split(ints(lists.rows), lists.offsets)
}

func (i input) UnavailableRegions() []string {
	return each(ask[list[list[byte]]](inputUnavailableRegions, i.in).items(), text)
}

func (i input) ProfileExtensions() map[string]*anypb.Any {
	all := map[string]*anypb.Any{}
	for _, name := range each(ask[list[list[byte]]](inputProfileExtensionNames, i.in).items(), text) {
		all[name] = askFor[option[wireExtension]](inputProfileExtension, i.in, name).value.any()
	}
	return all
}

func askFor[T any](call func(handle, string, unsafe.Pointer), in handle, name string) *T {
	return fetch[T](func(answer unsafe.Pointer) { call(in, name, answer) })
}

type table struct {
	in    handle
	which uint32
}

func whole[T any](call func(handle, uint32, unsafe.Pointer), t table) *T {
	return fetch[T](func(answer unsafe.Pointer) { call(t.in, t.which, answer) })
}

func column[T any](call func(handle, uint32, string, unsafe.Pointer), t table, name string) *T {
	return fetch[T](func(answer unsafe.Pointer) { call(t.in, t.which, name, answer) })
}

func (t table) IDs() []string    { return whole[stringColumn](inputIDs, t).all() }
func (t table) Tags() [][]string { return whole[textListColumn](inputTags, t).all() }

func (t table) Waits() []float64 {
	return waitsSince(whole[list[int64]](inputCreateTimes, t), inputNow(t.in))
}

func (t table) Numbers(name string, otherwise float64) []float64 {
	return column[numberColumn](inputNumbers, t, name).all(otherwise)
}

func (t table) Texts(name string) []string { return column[textColumn](inputTexts, t, name).all() }

func (t table) TextLists(name string) [][]string {
	return column[textListColumn](inputTextLists, t, name).all()
}

func (t table) NumberMaps(name string) []map[string]float64 {
	return column[numberMapColumn](inputNumberMaps, t, name).all()
}

func (t table) Entry(row int) *pb.Ticket {
	entry := fetch[wireEntry](func(answer unsafe.Pointer) { inputEntry(t.in, t.which, rowNumber(row), answer) })
	fields := &pb.SearchFields{Tags: each(entry.tags.items(), text)}
	attributes := entry.attributes.items()
	for place := range attributes {
		switch it := &attributes[place]; it.value.kind {
		case 0:
			put(&fields.DoubleArgs, it.name, it.value.payload)
		case 1:
			put(&fields.StringArgs, it.name, text(*(*list[byte])(unsafe.Pointer(&it.value.payload))))
		}
	}
	return &pb.Ticket{
		Id: text(entry.id), SearchFields: fields, CreateTime: timestampOf(entry.createTime),
		Extensions: anysOf(entry.extensions), PersistentField: anysOf(entry.persistentFields),
	}
}

type seated input

func (s seated) IDs() []string { return ask[stringColumn](inputSeatedIDs, s.in).all() }

func (s seated) Pings() []map[string]float64 {
	return ask[numberMapColumn](inputSeatedPings, s.in).all()
}

func (s seated) Numbers(name string, otherwise float64) []float64 {
	return askFor[numberColumn](inputSeatedNumbers, s.in, name).all(otherwise)
}

func (s seated) Texts(name string) []string {
	return askFor[textColumn](inputSeatedTexts, s.in, name).all()
}

func (s seated) TextLists(name string) [][]string {
	return askFor[textListColumn](inputSeatedTextLists, s.in, name).all()
}

func (s seated) NumberMaps(name string) []map[string]float64 {
	return askFor[numberMapColumn](inputSeatedNumberMaps, s.in, name).all()
}

func (s seated) Seats() [][]Seat {
	seating := ask[wireSeating](inputSeating, s.in)
	var seats []Seat
	for row, team := range ints(seating.teams) {
		seats = append(seats, Seat{row, team, seating.arriving.items()[row]})
	}
	return split(seats, seating.offsets)
}

func (c *numberColumn) all(otherwise float64) []float64 {
	values := c.values.items()
	for row, isPresent := range c.present.items() {
		if !isPresent || math.IsNaN(values[row]) || math.IsInf(values[row], 0) {
			values[row] = otherwise
		}
	}
	return values
}

func (c *textListColumn) all() [][]string {
	words := c.dictionary.all()
	return split(each(c.codes.items(), func(code uint32) string { return words[code] }), c.offsets)
}

func (c *numberMapColumn) all() []map[string]float64 {
	values := c.values.items()
	return each(c.keys.all(), func(keys []string) map[string]float64 {
		row := make(map[string]float64, len(keys))
		for _, key := range keys {
			row[key], values = values[0], values[1:]
		}
		return row
	})
}

func (e wireExtension) any() *anypb.Any {
	return &anypb.Any{TypeUrl: text(e.typeURL), Value: e.value.items()}
}

func anysOf(extensions list[named[wireExtension]]) (all map[string]*anypb.Any) {
	for _, it := range extensions.items() {
		put(&all, it.name, it.value.any())
	}
	return all
}

// As in protobuf, a map is nil until it has something.
func put[T any](all *map[string]T, name list[byte], value T) {
	if *all == nil {
		*all = map[string]T{}
	}
	(*all)[text(name)] = value
}
