package ir

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"errors"
)

// Packed is a map of tables whose JSON form is compressed, since Terraform writes the whole state after each resource.
type Packed[V any] map[TableName]V

// MarshalJSON gives the same text for the same map.
func (p Packed[V]) MarshalJSON() ([]byte, error) { return Pack(map[TableName]V(p)) }

// Pack gives a JSON string that holds the value's own JSON form, compressed.
func Pack[T any](value T) ([]byte, error) {
	var packed bytes.Buffer
	writer, err := flate.NewWriter(&packed, flate.DefaultCompression)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(json.NewEncoder(writer).Encode(value), writer.Close()); err != nil {
		return nil, err
	}
	return json.Marshal(packed.Bytes())
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (p *Packed[V]) UnmarshalJSON(text []byte) error { return Unpack(text, (*map[TableName]V)(p)) }

// Unpack reads what Pack wrote.
func Unpack[T any](text []byte, into *T) error {
	var packed []byte
	if err := json.Unmarshal(text, &packed); err != nil {
		return err
	}
	return json.NewDecoder(flate.NewReader(bytes.NewReader(packed))).Decode(into)
}
