// Package anypb stands in for protobuf's, without its reflection. For a message of your own, give
// Value to proto.Unmarshal.
package anypb

import (
	"fmt"
	"path"
)

type Any struct {
	TypeUrl string
	Value   []byte
}

type Message interface {
	TypeName() string
	Marshal() []byte
	Unmarshal(bytes []byte) error
}

func New(message Message) (*Any, error) {
	return &Any{"type.googleapis.com/" + message.TypeName(), message.Marshal()}, nil
}

func (x *Any) GetTypeUrl() string {
	if x == nil {
		return ""
	}
	return x.TypeUrl
}

func (x *Any) GetValue() []byte {
	if x == nil {
		return nil
	}
	return x.Value
}

func (x *Any) UnmarshalTo(message Message) error {
	if path.Base(x.GetTypeUrl()) != message.TypeName() {
		return fmt.Errorf("the extension is a %q, not a %s", x.GetTypeUrl(), message.TypeName())
	}
	return message.Unmarshal(x.Value)
}
