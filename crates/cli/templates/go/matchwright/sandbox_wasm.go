package matchwright

// What both worlds need inside the sandbox. The structs in the files *_wasm.go are the records of
// wit/, as the component model lays them out in memory.

import (
	"errors"
	"fmt"
	"math"
	"path"
	"runtime"
	"strings"
	"unicode/utf8"
	"unsafe"
)

type handle uint32

// A list is a slice or a string with an address of 32 bits.
type list[T any] struct{ at, count uint32 }

// An argument is a list that is given to the host: Go passes a string as an address and a count.
type argument string

type option[T any] struct {
	isSome bool
	value  T
}

type named[T any] struct {
	name  list[byte]
	value T
}

type stringColumn struct {
	utf8    list[byte]
	offsets list[uint32]
}

type numberColumn struct {
	values  list[float64]
	present list[bool]
}

type textColumn struct {
	dictionary stringColumn
	codes      list[uint32]
	present    list[bool]
}

type rowLists struct{ offsets, rows list[uint32] }

// result is a result<list<u32>, string> or a result<_, string>.
type result struct {
	failed bool
	value  list[byte]
}

// The collector cannot follow an address of 32 bits, so whatever has one is kept for the whole run.
var kept []unsafe.Pointer

func keep[T any](pointer *T) uint32 {
	kept = append(kept, unsafe.Pointer(pointer))
	return uint32(uintptr(unsafe.Pointer(pointer)))
}

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

// What is left of the block that answers are cut from. The collector is slow over many small ones.
var room list[byte]

// The host calls this to make room for an answer, never to resize. No other goroutine may run
// meanwhile, since it could not call the host.
//
//go:wasmexport cabi_realloc
func allocate(_, _, _, bytes uint32) uint32 {
	words := (bytes + 7) / 8
	if words*8 > room.count {
		procPin()
		block := make([]uint64, max(words, 8<<10))
		room = list[byte]{keep(&block[0]), uint32(len(block) * 8)}
		procUnpin()
	}
	room.count -= words * 8
	return room.at + room.count
}

//go:wasmimport matchwright:function/diagnostics@1.1.0 abort
func abort(message string)

// fetch gives the answer that a call writes to its last argument.
func fetch[T any](call func(answer unsafe.Pointer)) *T {
	answer := new(T)
	call(unsafe.Pointer(answer))
	return answer
}

func ask[T any](call func(handle, unsafe.Pointer), this handle) *T {
	return fetch[T](func(answer unsafe.Pointer) { call(this, answer) })
}

func (l list[T]) items() []T {
	return unsafe.Slice((*T)(unsafe.Add(nil, l.at)), l.count)
}

func text(l list[byte]) string {
	return unsafe.String(unsafe.SliceData(l.items()), l.count)
}

func listOf[T any](items []T) list[T] {
	return list[T]{keep(unsafe.SliceData(items)), uint32(len(items))}
}

func textOf(text string) list[byte] {
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\uFFFD")
	}
	return listOf(unsafe.Slice(unsafe.StringData(text), len(text)))
}

func pass[T any](items []T) argument {
	return argument(unsafe.String((*byte)(unsafe.Pointer(unsafe.SliceData(items))), len(items)))
}

func each[A, B any](items []A, convert func(A) B) []B {
	converted := make([]B, len(items))
	for place, item := range items {
		converted[place] = convert(item)
	}
	return converted
}

func split[T any](items []T, offsets list[uint32]) [][]T {
	ends := offsets.items()
	rows := make([][]T, len(ends)-1)
	for row := range rows {
		rows[row] = items[ends[row]:ends[row+1]:ends[row+1]]
	}
	return rows
}

func ints(rows list[uint32]) []int {
	return each(rows.items(), func(row uint32) int { return int(row) })
}

func rowNumber(row int) uint32 {
	if row < 0 || row > math.MaxUint32 {
		panic(fmt.Sprintf("%d is not a row number", row))
	}
	return uint32(row)
}

func (c *stringColumn) all() []string {
	return each(split(c.utf8.items(), c.offsets), func(bytes []byte) string {
		return unsafe.String(unsafe.SliceData(bytes), len(bytes))
	})
}

func (c *textColumn) all() []string {
	words, codes := c.dictionary.all(), c.codes.items()
	texts := make([]string, len(codes))
	for row, isPresent := range c.present.items() {
		if isPresent {
			texts[row] = words[codes[row]]
		}
	}
	return texts
}

func waitsSince(createTimes *list[int64], now int64) []float64 {
	return each(createTimes.items(), func(then int64) float64 { return float64(max(now-then, 0)) / 1e6 })
}

// answer reads the module's parameters, does its work, and gives the address of the result.
func answer(parameters list[byte], work func() ([]uint32, error)) uint32 {
	defer reportPanic()
	var rows []uint32
	err := errors.New("nothing is exported; call matchwright.Export in init, as main never runs")
	if exported != nil {
		err = readParameters(exported, text(parameters))
	}
	if err == nil && work != nil {
		rows, err = work()
	}
	if err != nil {
		return keep(&result{true, textOf(err.Error())})
	}
	return keep(&result{false, list[byte](listOf(rows))})
}

func describe() uint32 {
	defer reportPanic()
	schema, err := parameterSchema(exported)
	if err != nil {
		panic(err)
	}
	described := listOf(schema)
	return keep(&described)
}

// reportPanic ends the run with a panic's message, and the places in the project that led to it.
func reportPanic() {
	cause := recover()
	if cause == nil {
		return
	}
	message := fmt.Sprint("panic: ", cause)
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		owner, _, _ := strings.Cut(frame.Function, ".")
		if owner != "runtime" && owner != "matchwright" && strings.HasSuffix(frame.File, ".go") {
			message += fmt.Sprintf(", at %s:%d", path.Base(frame.File), frame.Line)
		}
	}
	abort(strings.ToValidUTF8(message, "\uFFFD"))
}
