package seatbelt

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const maxStringBytes = 1023

// datum is a symbol, a string or a list.
type datum struct {
	text   string
	quoted bool
	list   []datum
}

func (d datum) head() string {
	if len(d.list) == 0 {
		return ""
	}
	return d.list[0].text
}

func (d datum) String() string {
	switch {
	case d.quoted:
		return strconv.Quote(d.text)
	case d.list == nil:
		return d.text
	}
	return "(" + strings.TrimSuffix(strings.TrimPrefix(fmt.Sprint(d.list), "["), "]") + ")"
}

// read returns the data in a text of Scheme.
func read(text string) ([]datum, error) {
	open := [][]datum{nil}
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		var next datum
		switch text[0] {
		case ';':
			_, text, _ = strings.Cut(text, "\n")
			continue
		case '(':
			open, text = append(open, []datum{}), text[1:]
			continue
		case ')':
			if len(open) == 1 {
				return nil, errors.New("a list is closed that was not opened")
			}
			next.list, open, text = open[len(open)-1], open[:len(open)-1], text[1:]
		case '"':
			var err error
			if next, text, err = readString(text[1:]); err != nil {
				return nil, err
			}
		default:
			end := strings.IndexAny(text, " \t\r\n();\"")
			if end < 0 {
				return nil, fmt.Errorf("%s is not in a list", text)
			}
			next.text, text = text[:end], text[end:]
		}
		open[len(open)-1] = append(open[len(open)-1], next)
	}
	if len(open) > 1 {
		return nil, errors.New("a list is not closed")
	}
	return open[0], nil
}

func readString(text string) (datum, string, error) {
	var value []byte
	for i := 0; i < len(text) && len(value) <= maxStringBytes; i++ {
		switch {
		case text[i] == '"':
			return datum{text: string(value), quoted: true}, text[i+1:], nil
		case strings.HasPrefix(text[i:], `\\`) || strings.HasPrefix(text[i:], `\"`):
			i++
		case text[i] == '\\' || text[i] < ' ':
			return datum{}, "", fmt.Errorf("a string has an unknown escape or a control character at %.8q", text[i:])
		}
		value = append(value, text[i])
	}
	return datum{}, "", errors.New("a string is too long or not closed")
}
