package vt

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const ptyReadSize = 4096

// colouredLog returns lines of about 100 bytes, with three coloured fields each.
func colouredLog(lines int) []byte {
	random := rand.New(rand.NewPCG(1, 1))
	levels := []string{"\x1b[32mINFO ", "\x1b[1;33mWARN ", "\x1b[1;31mERROR", "\x1b[38;5;245mDEBUG"}
	var log []byte
	for i := range lines {
		log = fmt.Appendf(log, "\x1b[2m12:%02d:%02d.%03d\x1b[0m %s\x1b[0m \x1b[36mworker-%d\x1b[0m request %08x for /api/items/%d took %d ms\r\n",
			i/60000%60, i/1000%60, i%1000, levels[random.IntN(len(levels))], random.IntN(16), random.Uint32(), random.IntN(1e6), random.IntN(900))
	}
	return log
}

func benchmarkStream(b *testing.B, data []byte, consume func([]byte)) {
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		for piece := range slices.Chunk(data, ptyReadSize) {
			consume(piece)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	var redraw []byte
	for i := range 10000 {
		redraw = fmt.Appendf(redraw, "\x1b[%d;%dH\x1b[38;2;%d;90;200m│ %d\x1b[0;44m running \x1b[m\x1b[K", i%40+1, i%7*12+1, i%256, i)
	}
	for _, c := range []struct {
		name string
		data []byte
	}{
		{"log", colouredLog(20000)},
		{"plain", bytes.Repeat([]byte("the quick brown fox jumps over the lazy dog, again and again and again\r\n"), 20000)},
		{"yes", bytes.Repeat([]byte("y\r\n"), 100000)},
		{"unicode", bytes.Repeat([]byte("端末の出力を正しく表示する ✓ привет мир 👍🏽 done\r\n"), 10000)},
		{"redraw", redraw},
	} {
		b.Run(c.name, func(b *testing.B) { benchmarkStream(b, c.data, New(120, 40, testHistory).Write) })
	}
}

// BenchmarkCostlySequences times the most work that a few bytes can ask of the largest screen.
func BenchmarkCostlySequences(b *testing.B) {
	const striped = "\x1b[31mé\x1b[32mé"
	for name, output := range map[string]string{
		"repeat":    "漢\x1b[65535b",
		"insert":    "\x1b[4h\x1b[H\x1b[33mé\x1b[999b",
		"scroll":    "\x1b[65535S",
		"align":     "\x1b#8",
		"columns":   "\x1b[H\x1b[ A\x1b[ @",
		"alternate": "\x1b[41m\x1b[?47h\x1b[?47l",
		"reset":     "\x1bc",
	} {
		b.Run(name, func(b *testing.B) {
			term := fed(maxCols, maxRows, strings.Repeat(striped, maxCols*maxRows/2))
			benchmarkStream(b, []byte(output), term.Write)
		})
	}
}

func BenchmarkQueryFilter(b *testing.B) {
	var filter QueryFilter
	var out []byte
	benchmarkStream(b, colouredLog(20000), func(p []byte) { out = filter.Append(out[:0], p) })
}

func BenchmarkPlain(b *testing.B) {
	var plain Plain
	var out []byte
	benchmarkStream(b, colouredLog(20000), func(p []byte) { out = plain.Append(out[:0], p) })
}

// BenchmarkFullHistory times what is done to a terminal that holds 10,000 lines.
func BenchmarkFullHistory(b *testing.B) {
	term := fed(120, 40, string(colouredLog(20000)))
	painter := NewPainter(120, 40)
	oneLine := colouredLog(1)
	var out []byte
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"attach", func() { out = NewPainter(120, 40).Handover(out[:0], term, unlimited) }},
		{"attach narrow", func() { out = NewPainter(50, 40).Paint(out[:0], term, unlimited) }},
		{"paint one line", func() { term.Write(oneLine); out = painter.Paint(out[:0], term, unlimited) }},
		{"screen checkpoint", func() { out = term.Checkpoint(out[:0], false) }},
		{"position", func() { painter.Followed(term.Position()) }},
		{"resize and back", func() { term.Resize(60, 30); term.Resize(120, 40) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.run()
			}
		})
	}
}
