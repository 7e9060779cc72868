package vt

import (
	"math/rand/v2"
	"testing"
	"unicode/utf8"
)

// FuzzTerminal checks, for any bytes and sizes, that nothing panics, that splitting changes
// nothing, that no query gets past the filter, and that painting reproduces the state.
func FuzzTerminal(f *testing.F) {
	for seed := range uint64(30) {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		f.Add([]byte(g.anything(20)), uint8(g.Int()), uint8(g.Int()), uint8(g.Int()))
	}
	f.Fuzz(func(t *testing.T, output []byte, size, newSize, cut uint8) {
		cols, rows := 1+int(size%32), 1+int(size/32)
		first, second := output[:len(output)*int(cut)/256], output[len(output)*int(cut)/256:]
		whole, split := fed(cols, rows, string(output)), fed(cols, rows, string(first))
		small := newViewer(t, 1+int(newSize%32), 1+int(newSize/32))
		small.paint(split, unlimited)
		split.Write(second)
		want := describeState(whole)
		mustEqual(t, "state when split", describeState(split), want)
		mustEqual(t, "restored state", describeState(restored(t, whole)), want)
		small.paint(split, 50)
		small.mustShow(split)

		var filter, splitFilter QueryFilter
		filtered := string(filter.Append(nil, output))
		mustEqual(t, "filtered when split", string(splitFilter.Append(splitFilter.Append(nil, first), second)), filtered)
		mustEqual(t, "replies to filtered output", string(fed(cols, rows, filtered).TakeReplies()), "")

		var plain, splitPlain Plain
		mustEqual(t, "plain when split", string(splitPlain.Append(splitPlain.Append(nil, first), second)), string(plain.Append(nil, output)))

		split.Resize(small.Size())
		split.Write(first)
		mustEqual(t, "restored state after a resize", describeState(restored(t, split)), describeState(split))
		mustEqual(t, "the capture is UTF-8", utf8.Valid(split.AppendANSI(nil, true)), true)
	})
}

// FuzzPosition checks that no token that a client hands back can harm the painter.
func FuzzPosition(f *testing.F) {
	term := fed(20, 5, string(colouredLog(30)))
	for _, output := range []string{"", "\x1b[?1049h\x1b[>1u\x1b[22t"} {
		token, _ := fed(10, 8, output).Position().MarshalText()
		f.Add(token)
	}
	f.Fuzz(func(t *testing.T, token []byte) {
		var at Position
		if at.UnmarshalText(token) != nil {
			return
		}
		v := newViewer(t, 20, 5)
		v.painter.Followed(at)
		v.paint(term, unlimited)
		mustEqual(t, "screen", screenText(v.Terminal), screenText(term))
		v.show(v.painter.Leave(nil))
	})
}
