package terminal

import (
	"slices"
	"strconv"
	"strings"
)

const (
	csi = "\x1b["
	osc = "\x1b]"
	st  = "\x1b\\"

	plainText = csi + "0m"
	// maxKeyboardStack is more than terminals keep of the kitty keyboard protocol's stack.
	maxKeyboardStack = 64
)

// modeDefaults has the modes that outlast a program, and the final byte that gives each its usual value.
var modeDefaults = map[string]string{
	"4": "l", "20": "l", // insertion, and Enter as CR LF
	"?1": "l", "?66": "l", "?67": "l", "?2004": "l", "?9001": "l", // what keys and pasting send
	"?5": "l", "?6": "l", "?7": "h", "?25": "h", "?69": "l", "?2026": "l", // drawing and the cursor
	"?9": "l", "?1000": "l", "?1001": "l", "?1002": "l", "?1003": "l", // mouse events
	"?1005": "l", "?1006": "l", "?1015": "l", "?1016": "l", // their encodings
	"?1004": "l", "?2031": "l", "?2048": "l", // reports of focus, theme and size
}

// setting is one change to a terminal, with the sequences that make it and take it back.
type setting struct{ name, set, reset string }

// settings is how a program's output has left a terminal, against the usual state.
// The sequences are xterm's, and kitty's for the keyboard.
type settings struct {
	changed []setting
	// alternate is the mode that switched to the alternate screen, if that shows.
	alternate string
	// Each screen has a stack of keyboard flags. hiddenKeyboard is the main one's, while the alternate shows.
	keyboard, hiddenKeyboard []string
}

func (s *settings) record(name string, isUsual bool, set, reset string) {
	s.changed = slices.DeleteFunc(s.changed, func(old setting) bool { return old.name == name })
	if !isUsual {
		s.changed = append(s.changed, setting{name, set, reset})
	}
}

func (s *settings) forget(prefix string) {
	s.changed = slices.DeleteFunc(s.changed, func(old setting) bool { return strings.HasPrefix(old.name, prefix) })
}

// apply takes one sequence from an escapeScanner, on a screen with so many rows.
func (s *settings) apply(sequence string, rows int) {
	switch {
	case strings.HasPrefix(sequence, csi):
		s.applyControl(sequence, rows)
	case strings.HasPrefix(sequence, osc):
		s.applyCommand(sequence)
	case sequence == "\x1bc":
		*s = settings{}
	case sequence == "\x1b=" || sequence == "\x1b>":
		s.record("keypad", sequence == "\x1b>", sequence, "\x1b>")
	case sequence == "\x0e" || sequence == "\x0f":
		s.record("shift", sequence == "\x0f", sequence, "\x0f")
	case strings.HasPrefix(sequence, "\x1b("):
		s.record("charset", sequence == "\x1b(B", sequence, "\x1b(B")
	}
}

// splitControl takes apart a sequence that starts with csi.
func splitControl(sequence string) (marker string, parameters []string, final string) {
	body := sequence[len(csi):]
	rest := strings.TrimLeft(body, "<=>?")
	final = strings.TrimLeft(rest, "0123456789;:")
	return body[:len(body)-len(rest)], strings.Split(rest[:len(rest)-len(final)], ";"), final
}

func (s *settings) applyControl(sequence string, rows int) {
	marker, parameters, final := splitControl(sequence)
	first, second := number(parameters, 0), number(parameters, 1)
	switch marker + final {
	case "m":
		s.applyAttributes(parameters)
	case "h", "l", "?h", "?l":
		for i := range parameters {
			s.applyMode(marker+strconv.Itoa(number(parameters, i)), final)
		}
	case "r":
		s.record("region", first <= 1 && (second == 0 || second >= rows), keepingCursor(sequence), keepingCursor(csi+"r"))
	case " q":
		s.record("cursor shape", first == 0, sequence, csi+"0 q")
	case ">m":
		if first == 4 {
			s.record("modifyOtherKeys", second == 0, sequence, csi+">4m")
		}
	case ">u":
		s.keyboard = append(s.keyboard[max(len(s.keyboard)-maxKeyboardStack, 0):], sequence)
	case "<u":
		s.keyboard = s.keyboard[:max(len(s.keyboard)-max(first, 1), 0)]
	case "=u":
		// On a pushed entry, the pop takes it back.
		if len(s.keyboard) == 0 {
			s.record("keyboard flags", first == 0 && second <= 1, sequence, csi+"=0u")
		}
	}
}

func number(parameters []string, i int) int {
	if i >= len(parameters) {
		return 0
	}
	digits, _, _ := strings.Cut(parameters[i], ":")
	n, _ := strconv.Atoi(digits)
	return n
}

// keepingCursor wraps a sequence that would move the cursor home.
func keepingCursor(sequence string) string { return "\x1b7" + sequence + "\x1b8" }

func (s *settings) applyMode(mode, final string) {
	if usual, known := modeDefaults[mode]; known {
		s.record(mode, final == usual, csi+mode+final, csi+mode+usual)
	}
	switch {
	case mode != "?47" && mode != "?1047" && mode != "?1049":
	case final == "h" && s.alternate == "":
		s.alternate, s.keyboard, s.hiddenKeyboard = mode, nil, s.keyboard
	case final == "l" && s.alternate != "":
		s.alternate, s.keyboard, s.hiddenKeyboard = "", s.hiddenKeyboard, nil
	}
}

// applyAttributes follows SGR sequences. It names each attribute by the parameter that ends it: bold (1) is "text 22".
func (s *settings) applyAttributes(parameters []string) {
	for i := 0; i < len(parameters); i++ {
		start, n := i, number(parameters, i)
		end := n
		switch {
		case n == 0:
			s.forget("text ")
			continue
		case n == 38 || n == 48 || n == 58:
			if end++; !strings.Contains(parameters[i], ":") {
				// An index follows a 5, and red, green and blue follow a 2.
				if i += 2; number(parameters, start+1) == 2 {
					i += 2
				}
			}
		case n == 1 || n == 6:
			end = map[int]int{1: 22, 6: 25}[n]
		case n <= 9:
			end = n + 20
		case n == 21:
			end = 24
		case n == 53:
			end = 55
		case n >= 30 && n <= 37 || n >= 90 && n <= 97:
			end = 39
		case n >= 40 && n <= 47 || n >= 100 && n <= 107:
			end = 49
		}
		set := csi + strings.Join(parameters[start:min(i+1, len(parameters))], ";") + "m"
		s.record("text "+strconv.Itoa(end), n == end || parameters[start] == "4:0", set, plainText)
	}
}

// applyCommand follows the colours and links of operating system commands.
func (s *settings) applyCommand(sequence string) {
	fields := strings.Split(sequence[len(osc):], ";")
	const palette, link, foreground, lastColour, resets = 4, 8, 10, 19, 100
	switch n := number(fields, 0); {
	case n == palette:
		for i := 1; i+1 < len(fields); i += 2 {
			if index := strconv.Itoa(number(fields, i) & 0xff); fields[i+1] != "?" {
				s.record("palette "+index, false, osc+"4;"+index+";"+fields[i+1]+st, osc+"104;"+index+st)
			}
		}
	case n == palette+resets && strings.Join(fields[1:], "") == "":
		s.forget("palette ")
	case n == palette+resets:
		for _, index := range fields[1:] {
			s.record("palette "+index, true, "", "")
		}
	case n == link:
		s.record("link", len(fields) < 3 || fields[2] == "", sequence+st, osc+"8;;"+st)
	case n >= foreground && n <= lastColour:
		// Each further value sets the next colour.
		for i, value := range fields[1:] {
			if colour := strconv.Itoa(n + i); value != "?" && n+i <= lastColour {
				s.record("colour "+colour, false, osc+colour+";"+value+st, osc+strconv.Itoa(n+i+resets)+st)
			}
		}
	case n >= foreground+resets && n <= lastColour+resets:
		s.record("colour "+strconv.Itoa(n-resets), true, "", "")
	}
}

// only returns the settings that a [drawing] replays, such as colours and the scrolling region, or else the others.
func (s *settings) only(drawn bool) *settings {
	part := &settings{changed: slices.DeleteFunc(slices.Clone(s.changed), func(change setting) bool {
		kind, _, _ := strings.Cut(change.name, " ")
		return drawn != (slices.Contains(drawingModes, kind) || slices.Contains([]string{"text", "region", "shift", "charset", "link"}, kind))
	})}
	if !drawn {
		part.keyboard = s.keyboard
	}
	return part
}

// reset returns the sequences that take everything back, but stay on the screen that shows.
func (s *settings) reset() string {
	var resets []string
	for _, change := range slices.Backward(s.changed) {
		resets = append(resets, change.reset)
	}
	return popKeyboard(s.keyboard) + strings.Join(slices.Compact(resets), "")
}

// set is the opposite of reset.
func (s *settings) set() string {
	var sets []string
	for _, change := range s.changed {
		sets = append(sets, change.set)
	}
	return strings.Join(append(sets, s.keyboard...), "")
}

// leave is reset, and returns to the main screen.
func (s *settings) leave() string {
	if s.alternate == "" {
		return s.reset()
	}
	// The main screen comes back with the attributes that it was left with.
	return s.reset() + csi + s.alternate + "l" + plainText + popKeyboard(s.hiddenKeyboard)
}

// enter is the opposite of leave.
func (s *settings) enter() string {
	if s.alternate == "" {
		return s.set()
	}
	return strings.Join(s.hiddenKeyboard, "") + csi + s.alternate + "h" + s.set()
}

func popKeyboard(stack []string) string {
	if len(stack) == 0 {
		return ""
	}
	return csi + "<" + strconv.Itoa(len(stack)) + "u"
}
