package matchwright

import "unsafe"

//go:wasmexport matchwright:function/evaluating@1.1.0#run
func run(all handle) uint32 {
	return answer(*ask[list[byte]](allParameters, all), func() ([]uint32, error) {
		accepted, err := exported.Run(candidatesOf(all))
		return each(accepted, rowNumber), err
	})
}

//go:wasmexport matchwright:function/evaluating@1.1.0#parameter-schema
func schema() uint32 { return describe() }

//go:wasmexport matchwright:function/evaluating@1.1.0#check-parameters
func check(at, count uint32) uint32 { return answer(list[byte]{at, count}, nil) }

func candidatesOf(all handle) []Candidate {
	keys, scores := ask[rowLists](allTickets, all), ask[numberColumn](allScores, all)
	tickets := byProposal(ask[stringColumn](allTicketIDs, all).all(), keys)
	waits := byProposal(waitsSince(ask[list[int64]](allTicketCreateTimes, all), allNow(all)), keys)
	backfills, remote := ask[textColumn](allBackfills, all).all(), ask[list[bool]](allRemote, all).items()
	profiles, functions := ask[textColumn](allProfiles, all).all(), ask[textColumn](allFunctions, all).all()

	candidates := make([]Candidate, len(tickets))
	for row, hasScore := range scores.present.items() {
		candidates[row] = Candidate{
			Tickets: tickets[row], Waits: waits[row], HasScore: hasScore, Backfill: backfills[row],
			Profile: profiles[row], Function: functions[row], Remote: remote[row],
		}
		if hasScore {
			candidates[row].Score = scores.values.items()[row]
		}
	}
	return candidates
}

func byProposal[T any](byKey []T, keys *rowLists) [][]T {
	return split(each(ints(keys.rows), func(key int) T { return byKey[key] }), keys.offsets)
}

//go:wasmimport matchwright:function/evaluation@1.1.0 [method]candidates.now
func allNow(all handle) int64

//go:wasmimport matchwright:function/evaluation@1.1.0 [method]candidates.parameters
func allParameters(all handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/evaluation@1.1.0 [method]candidates.tickets
func allTickets(all handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/evaluation@1.1.0 [method]candidates.scores
func allScores(all handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/evaluation@1.1.0 [method]candidates.backfills
func allBackfills(all handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/evaluation@1.1.0 [method]candidates.profiles
func allProfiles(all handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/evaluation@1.1.0 [method]candidates.functions
func allFunctions(all handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/evaluation@1.1.0 [method]candidates.remote
func allRemote(all handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/evaluation@1.1.0 [method]candidates.ticket-ids
func allTicketIDs(all handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/evaluation@1.1.0 [method]candidates.ticket-create-times
func allTicketCreateTimes(all handle, answer unsafe.Pointer)
