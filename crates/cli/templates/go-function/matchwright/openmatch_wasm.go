package matchwright

import (
	"slices"
	"time"

	"matchwright/anypb"
	"matchwright/pb"
	"matchwright/timestamppb"
)

func (i input) OpenMatchPools() (pools []*pb.Pool, tickets [][]*pb.Ticket) {
	filters, ticketOf := ask[list[wireFilters]](inputPoolFilters, i.in).items(), i.ticketMaker()
	for place, pool := range i.Pools() {
		pools = append(pools, filters[place].pool(pool.Name))
		tickets = append(tickets, each(pool.Tickets, ticketOf))
	}
	return pools, tickets
}

// Each ticket is made anew, so that an edit to it in one pool does not show in another.
func (i input) ticketMaker() func(row int) *pb.Ticket {
	ids, tags := i.Tickets().IDs(), i.Tickets().Tags()
	created := whole[list[int64]](inputCreateTimes, table{i.in, 0}).items()
	all := ask[wireFields](inputTicketFields, i.in)
	offsets, kinds, numbers := all.offsets.items(), all.kinds.items(), all.numbers.items()
	anyOf := func(field uint32) *anypb.Any {
		return wireExtension{all.texts.item(field), all.payloads.item(field)}.any()
	}
	return func(row int) *pb.Ticket {
		search := &pb.SearchFields{Tags: slices.Clone(tags[row])}
		ticket := &pb.Ticket{Id: ids[row], SearchFields: search, CreateTime: timestampOf(created[row])}
		for field := offsets[row]; field < offsets[row+1]; field++ {
			switch name := all.names.item(field); kinds[field] {
			case 0:
				put(&search.DoubleArgs, name, numbers[field])
			case 1:
				put(&search.StringArgs, name, text(all.texts.item(field)))
			case 2:
				put(&ticket.Extensions, name, anyOf(field))
			case 3:
				put(&ticket.PersistentField, name, anyOf(field))
			}
		}
		return ticket
	}
}

func (c *stringColumn) item(place uint32) list[byte] {
	ends := c.offsets.items()
	if ends[place] == ends[place+1] {
		// Its address may be just past the column's block, which the collector takes for damage.
		return list[byte]{}
	}
	return list[byte]{c.utf8.at + ends[place], ends[place+1] - ends[place]}
}

func timestampOf(microseconds int64) *timestamppb.Timestamp {
	return timestamppb.New(time.UnixMicro(microseconds))
}

func (f *wireFilters) pool(name string) *pb.Pool {
	pool := &pb.Pool{Name: name}
	for _, it := range f.ranges.items() {
		filter := &pb.DoubleRangeFilter{DoubleArg: text(it.name), Min: it.min, Max: it.max}
		if it.excludeMin {
			filter.Exclude |= pb.DoubleRangeFilter_MIN
		}
		if it.excludeMax {
			filter.Exclude |= pb.DoubleRangeFilter_MAX
		}
		pool.DoubleRangeFilters = append(pool.DoubleRangeFilters, filter)
	}
	for _, it := range f.texts.items() {
		filter := &pb.StringEqualsFilter{StringArg: text(it.name), Value: text(it.value)}
		pool.StringEqualsFilters = append(pool.StringEqualsFilters, filter)
	}
	for _, tag := range f.tags.items() {
		pool.TagPresentFilters = append(pool.TagPresentFilters, &pb.TagPresentFilter{Tag: text(tag)})
	}
	if f.createdBefore.isSome {
		pool.CreatedBefore = timestampOf(f.createdBefore.value)
	}
	if f.createdAfter.isSome {
		pool.CreatedAfter = timestampOf(f.createdAfter.value)
	}
	return pool
}
