// Package wrapperspb stands in for protobuf's: messages with one value, to put in an extension.
package wrapperspb

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
)

type Wrapper[T int32 | int64 | float64 | bool | string] struct{ Value T }

type (
	Int32Value  = Wrapper[int32]
	Int64Value  = Wrapper[int64]
	DoubleValue = Wrapper[float64]
	BoolValue   = Wrapper[bool]
	StringValue = Wrapper[string]
)

func Int32(value int32) *Int32Value     { return &Int32Value{value} }
func Int64(value int64) *Int64Value     { return &Int64Value{value} }
func Double(value float64) *DoubleValue { return &DoubleValue{value} }
func Bool(value bool) *BoolValue        { return &BoolValue{value} }
func String(value string) *StringValue  { return &StringValue{value} }

func (x *Wrapper[T]) GetValue() (value T) {
	if x != nil {
		value = x.Value
	}
	return value
}

var names = map[string]string{
	"int32": "Int32", "int64": "Int64", "float64": "Double", "bool": "Bool", "string": "String",
}

func (x *Wrapper[T]) TypeName() string {
	return "google.protobuf." + names[fmt.Sprintf("%T", x.GetValue())] + "Value"
}

// The first byte of field 1, by how its value is written.
const varint, fixed64, sized = 0x08, 0x09, 0x0a

func (x *Wrapper[T]) Marshal() []byte {
	switch value := any(x.GetValue()).(type) {
	case int32:
		return binary.AppendUvarint([]byte{varint}, uint64(value))
	case int64:
		return binary.AppendUvarint([]byte{varint}, uint64(value))
	case float64:
		return binary.LittleEndian.AppendUint64([]byte{fixed64}, math.Float64bits(value))
	case string:
		return append(binary.AppendUvarint([]byte{sized}, uint64(len(value))), value...)
	case bool:
		if value {
			return []byte{varint, 1}
		}
	}
	return []byte{varint, 0}
}

func (x *Wrapper[T]) Unmarshal(encoded []byte) error {
	*x = Wrapper[T]{}
	if len(encoded) == 0 {
		return nil
	}
	body := encoded[1:]
	number, length := binary.Uvarint(body)
	switch value := any(&x.Value).(type) {
	case *int32:
		*value = int32(number)
	case *int64:
		*value = int64(number)
	case *bool:
		*value = number != 0
	case *string:
		*value = string(body[max(length, 0):])
	case *float64:
		// A body of the wrong length is caught below.
		_, _ = binary.Decode(body, binary.LittleEndian, value)
	}
	if !bytes.Equal(x.Marshal(), encoded) {
		return fmt.Errorf("the extension is not a valid %s", x.TypeName())
	}
	return nil
}
