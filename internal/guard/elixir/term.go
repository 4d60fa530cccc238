package elixir

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
)

// The tags of Erlang's external term format.
const (
	termVersion = 131
	floatTag    = 70
	nilTag      = 106
	listTag     = 108
	binaryTag   = 109
	bigTag      = 110
	mapTag      = 116
	atomTag     = 119
)

// maxDigits keeps an integer within the 255 bytes of bigTag.
const maxDigits = 600

// term turns JSON into an Erlang term, since Elixir before 1.18 cannot read JSON.
// Keys stay strings, so the only atoms that it makes are true, false and nil.
func term(text json.RawMessage) (string, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return "", err
	}
	data, err := appendTerm([]byte{termVersion}, value)
	return string(data), err
}

func appendTerm(data []byte, value any) (_ []byte, err error) {
	counted := func(tag byte, count int) { data = binary.BigEndian.AppendUint32(append(data, tag), uint32(count)) }
	switch value := value.(type) {
	case nil:
		return appendAtom(data, "nil"), nil
	case bool:
		return appendAtom(data, fmt.Sprint(value)), nil
	case string:
		counted(binaryTag, len(value))
		return append(data, value...), nil
	case json.Number:
		return appendNumber(data, value)
	case []any:
		if len(value) > 0 {
			counted(listTag, len(value))
		}
		for _, item := range value {
			if data, err = appendTerm(data, item); err != nil {
				return nil, err
			}
		}
		return append(data, nilTag), nil
	case map[string]any:
		counted(mapTag, len(value))
		for key, item := range value {
			counted(binaryTag, len(key))
			if data, err = appendTerm(append(data, key...), item); err != nil {
				return nil, err
			}
		}
	}
	return data, nil
}

func appendAtom(data []byte, name string) []byte {
	return append(append(data, atomTag, byte(len(name))), name...)
}

func appendNumber(data []byte, number json.Number) ([]byte, error) {
	if len(number) > maxDigits {
		return nil, fmt.Errorf("a number in the arguments is longer than the limit of %d digits", maxDigits)
	}
	if strings.ContainsAny(string(number), ".eE") {
		float, err := number.Float64()
		if err != nil {
			return nil, fmt.Errorf("the number %s is too large for a float", number)
		}
		return binary.BigEndian.AppendUint64(append(data, floatTag), math.Float64bits(float)), nil
	}
	integer, _ := new(big.Int).SetString(string(number), 10)
	digits, negative := integer.Bytes(), byte(0)
	if slices.Reverse(digits); integer.Sign() < 0 {
		negative = 1
	}
	return append(append(data, bigTag, byte(len(digits)), negative), digits...), nil
}
