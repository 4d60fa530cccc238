package terminal

import (
	"bytes"
	"slices"
	"strings"
)

// maxDrawing bounds what is kept, and so how long a slow terminal takes to draw it again.
const maxDrawing = 1 << 20

// drawing is the output that made what the alternate screen shows. A terminal has no third screen
// for a question and cannot be read, so the way to put that picture back is to send this again.
type drawing struct {
	output []byte
	// incomplete is true if output was dropped since the screen was last cleared.
	incomplete bool
	// previous is the last sequence, unless text has followed it.
	previous string
}

// restart forgets the output so far. The settings are those under which the rest is drawn.
func (d *drawing) restart(current *settings, start string) {
	*d = drawing{output: append(d.output[:0], plainText+current.only(true).set()+start...)}
}

func (d *drawing) addText(text []byte) {
	// These two make a sound and a reply.
	const enquiry = 0x05
	for piece := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == bell || r == enquiry }) {
		if d.incomplete = d.incomplete || len(d.output)+len(piece) > maxDrawing; !d.incomplete {
			d.output = append(d.output, piece...)
		}
	}
	d.previous = ""
}

func (d *drawing) addSequence(sequence string, current *settings) {
	if clears(d.previous, sequence) {
		d.restart(current, d.previous)
	}
	if kept := drawnPart(sequence); kept != "" {
		d.addText([]byte(kept))
		d.previous = kept
	}
}

// clears reports whether two sequences leave an empty screen, with the cursor in a known place.
func clears(first, second string) bool {
	isHome := func(s string) bool { return s == csi+"H" || s == csi+"1;1H" || s == csi+";H" }
	return isHome(first) && (second == csi+"J" || second == csi+"0J" || second == csi+"2J") || first == csi+"2J" && isHome(second)
}

// drawingModes are the modes that decide where text lands.
var drawingModes = []string{"4", "20", "?6", "?7", "?69"}

// drawnPart returns what of a sequence can be sent again. That leaves out all that the terminal
// would answer, or that acts beyond the screen, as on the clipboard.
func drawnPart(sequence string) string {
	switch {
	case strings.HasPrefix(sequence, csi):
		marker, parameters, final := splitControl(sequence)
		if final == "h" || final == "l" {
			var kept strings.Builder
			for _, parameter := range parameters {
				if slices.Contains(drawingModes, marker+parameter) {
					kept.WriteString(csi + marker + parameter + final)
				}
			}
			return kept.String()
		}
		if marker == "" && len(final) == 1 && strings.Contains("@ABCDEFGHIJKLMPSTXZ`abdefmrsu", final) && sequence != csi+"3J" {
			return sequence
		}
	case strings.HasPrefix(sequence, osc+"8;"):
		return sequence + st
	case len(sequence) == 1 || strings.Contains("78DEM()", sequence[1:2]):
		return sequence
	}
	return ""
}

// returnsUpward reports whether a sequence can take the cursor back to an earlier line.
func returnsUpward(sequence string) bool {
	if !strings.HasPrefix(sequence, csi) {
		return sequence == "\x1bM" || sequence == "\x1b8"
	}
	marker, _, final := splitControl(sequence)
	return marker == "" && len(final) == 1 && strings.Contains("AFHdfu", final)
}
