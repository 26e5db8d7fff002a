package matchwright

// The calls and records of wit/match-function.wit that the helper uses.

import "unsafe"

type textListColumn struct {
	dictionary     stringColumn
	offsets, codes list[uint32]
	present        list[bool]
}

type numberMapColumn struct {
	keys   textListColumn
	values list[float64]
}

type wirePool struct {
	name               list[byte]
	tickets, backfills list[uint32]
}

type wireRange struct {
	name                   list[byte]
	min, max               float64
	excludeMin, excludeMax bool
}

type wireFilters struct {
	ranges                      list[wireRange]
	texts                       list[named[list[byte]]]
	tags                        list[list[byte]]
	createdBefore, createdAfter option[int64]
}

type wireFields struct {
	offsets         list[uint32]
	kinds           list[uint8]
	names           stringColumn
	numbers         list[float64]
	texts, payloads stringColumn
}

type wireSeating struct {
	offsets, teams list[uint32]
	arriving       list[bool]
}

type wireExtension struct{ typeURL, value list[byte] }

// The payload is a float64 if the kind is 0, and a text if it is 1.
type wireAttribute struct {
	kind    uint8
	payload float64
}

type wireEntry struct {
	id                           list[byte]
	createTime                   int64
	attributes                   list[named[wireAttribute]]
	tags                         list[list[byte]]
	extensions, persistentFields list[named[wireExtension]]
}

type wireProposalExtension struct {
	proposal  uint32
	ticket    option[uint32]
	extension named[wireExtension]
}

type wireBackfill struct {
	proposal   uint32
	row        option[uint32]
	clear      bool
	numbers    list[named[float64]]
	texts      list[named[list[byte]]]
	tags       list[list[byte]]
	extensions list[named[wireExtension]]
}

type wireWaiting struct {
	ticket          uint32
	windows         list[named[float64]]
	obstacle        list[byte]
	clearsInSeconds option[float64]
}

type wireNotice struct {
	code, text list[byte]
	numbers    list[named[float64]]
}

//go:wasmimport matchwright:function/round@1.1.0 [method]input.now
func inputNow(in handle) int64

//go:wasmimport matchwright:function/round@1.1.0 [method]input.name
func inputName(in handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.parameters
func inputParameters(in handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.profile-extension-names
func inputProfileExtensionNames(in handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.pools
func inputPools(in handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.pool-filters
func inputPoolFilters(in handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.ticket-fields
func inputTicketFields(in handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.unavailable-regions
func inputUnavailableRegions(in handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.asked-about
func inputAskedAbout(in handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.party-offsets
func inputPartyOffsets(in handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.pings
func inputPings(in handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.recent-opponents
func inputRecentOpponents(in handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.memory
func inputMemory(in handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.seating
func inputSeating(in handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.seated-ids
func inputSeatedIDs(in handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.seated-pings
func inputSeatedPings(in handle, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.profile-extension
func inputProfileExtension(in handle, name string, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.seated-numbers
func inputSeatedNumbers(in handle, name string, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.seated-texts
func inputSeatedTexts(in handle, name string, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.seated-text-lists
func inputSeatedTextLists(in handle, name string, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.seated-number-maps
func inputSeatedNumberMaps(in handle, name string, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.ids
func inputIDs(in handle, table uint32, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.create-times
func inputCreateTimes(in handle, table uint32, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.tags
func inputTags(in handle, table uint32, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.numbers
func inputNumbers(in handle, table uint32, name string, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.texts
func inputTexts(in handle, table uint32, name string, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.text-lists
func inputTextLists(in handle, table uint32, name string, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.number-maps
func inputNumberMaps(in handle, table uint32, name string, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]input.entry
func inputEntry(in handle, table, row uint32, answer unsafe.Pointer)

//go:wasmimport matchwright:function/round@1.1.0 [method]output.propose
func outputPropose(out handle, teamCounts, ticketCounts, tickets argument)

//go:wasmimport matchwright:function/round@1.1.0 [method]output.set-scores
func outputSetScores(out handle, proposals, scores argument)

//go:wasmimport matchwright:function/round@1.1.0 [method]output.add-regions
func outputAddRegions(out handle, proposals, utf8, offsets argument)

//go:wasmimport matchwright:function/round@1.1.0 [method]output.add-notes
func outputAddNotes(out handle, proposals, utf8, offsets argument)

//go:wasmimport matchwright:function/round@1.1.0 [method]output.add-bots
func outputAddBots(out handle, proposals, teams argument)

//go:wasmimport matchwright:function/round@1.1.0 [method]output.add-empty-places
func outputAddEmptyPlaces(out handle, proposals, teams, counts argument)

//go:wasmimport matchwright:function/round@1.1.0 [method]output.set-property
func outputSetProperty(out handle, name string, proposals, utf8, offsets argument)

//go:wasmimport matchwright:function/round@1.1.0 [method]output.set-player-property
func outputSetPlayerProperty(out handle, name string, proposals, players, utf8, offsets argument)

//go:wasmimport matchwright:function/round@1.1.0 [method]output.set-extensions
func outputSetExtensions(out handle, extensions argument)

//go:wasmimport matchwright:function/round@1.1.0 [method]output.set-backfills
func outputSetBackfills(out handle, backfills argument)

//go:wasmimport matchwright:function/round@1.1.0 [method]output.explain
func outputExplain(out handle, name string, proposals, values argument)

//go:wasmimport matchwright:function/round@1.1.0 [method]output.give-up
func outputGiveUp(out handle, tickets, utf8, offsets argument)

//go:wasmimport matchwright:function/round@1.1.0 [method]output.report-waiting
func outputReportWaiting(out handle, reports argument)

//go:wasmimport matchwright:function/round@1.1.0 [method]output.remember
func outputRemember(out handle, memory argument)

//go:wasmimport matchwright:function/round@1.1.0 [method]output.add-notices
func outputAddNotices(out handle, notices argument)
