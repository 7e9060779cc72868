package segment

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
)

func randomChunk(r *rand.Rand) *Chunk {
	pieces := []string{
		"word ", "error: ", "\r\n", "\r\n", "\n", "\r", "\t", "\b", "日本", "\xff", "\x00", "\x1b[31m", "\x1b[m", "\x1b[K", "\x1b[2A", "\x1b[H\x1b[J",
		"\x1b[?1049h", "\x1b[?1049l", "\x1b[9b", "\x1b]133;C\a", "\x1b]133;D;1\x1b\\", strings.Repeat("long ", 40),
	}
	c, at := &Chunk{Start: r.Int64N(1 << 40), Alt: r.IntN(8) == 0}, time.UnixMicro(1.8e15)
	for range 1 + r.IntN(200) {
		at = at.Add(time.Duration(r.IntN(20)) * time.Millisecond)
		c.Add(Stamp{Offset: c.End(), Time: at, Cols: 20 + r.IntN(12)/11, Rows: 5}, []byte(pieces[r.IntN(len(pieces))]))
	}
	return c
}

func raw(c *Chunk) []byte { return AppendRecords(AppendHeading(nil, c.Alt), c) }

func TestBothFormsGiveBackWhatWasPutIn(t *testing.T) {
	for seed := range uint64(150) {
		c := randomChunk(rand.New(rand.NewPCG(seed, 0)))
		if got, size, err := DecodeRaw(c.Start, raw(c)); err != nil || size != len(raw(c)) || !reflect.DeepEqual(&got, c) {
			t.Fatalf("seed %d: raw gives %+v, %v; want %+v", seed, got, err, c)
		}
		sealed, err := OpenSealed(c.Start, Seal(c))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if got, err := sealed.Chunk(); err != nil || !reflect.DeepEqual(&got, c) {
			t.Fatalf("seed %d: sealed gives %q, %v; want %q", seed, got.Data, err, c.Data)
		}
		text, _ := sealed.AppendText(nil)
		got, err := sealed.Transcript(text)
		if err == nil {
			got.Marks, err = sealed.Marks()
		}
		describe := func(t *Transcript) string { return fmt.Sprintf("%q %v %v %d", t.Text, t.Offsets, t.ends, len(t.Marks)) }
		if want := c.Transcribe(false); err != nil || describe(got) != describe(want) {
			t.Fatalf("seed %d: the stored text is %s, %v; want %s", seed, describe(got), err, describe(want))
		}
	}
}

func TestDamageIsNeverTakenForOutput(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 80 {
		c := randomChunk(r)
		for _, file := range [][]byte{raw(c), Seal(c)} {
			if at := r.IntN(len(file)); r.IntN(2) == 0 {
				file = file[:at]
			} else {
				file[at] ^= 1 << r.IntN(8)
			}
			if got, _, _ := DecodeRaw(c.Start, file); !bytes.HasPrefix(c.Data, got.Data) {
				t.Fatalf("got %q from %q", got.Data, c.Data)
			}
			if _, err := OpenSealed(c.Start, file); err == nil {
				t.Fatalf("%q passes for sealed", file)
			}
		}
	}
}

func TestALaterFormatIsNamed(t *testing.T) {
	if _, _, err := DecodeRaw(0, []byte("panemux-raw 2 anything\n")); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("got %v", err)
	}
}

func TestOutputThatDrawsTooMuchIsStillKept(t *testing.T) {
	var c Chunk
	c.Add(Stamp{Time: time.UnixMicro(1), Cols: 1000, Rows: 2}, []byte(strings.Repeat("x\x1b[999b\r\n", 20_000)))
	if text := c.Transcribe(false).Text; len(text) > maxTranscript+100 || !bytes.Contains(text[len(text)-100:], []byte("text is missing")) {
		t.Errorf("%d bytes of text end in %q", len(text), text[len(text)-100:])
	}
	sealed, err := OpenSealed(0, Seal(&c))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := sealed.Chunk(); err != nil || !bytes.Equal(got.Data, c.Data) {
		t.Errorf("got %d bytes of %d: %v", len(got.Data), len(c.Data), err)
	}
}

func FuzzSeal(f *testing.F) {
	f.Add([]byte("a\tb\r\n\x1b[31mred\x1b[m\rR"))
	f.Fuzz(func(t *testing.T, output []byte) {
		var c Chunk
		if c.Add(Stamp{Time: time.UnixMicro(1), Cols: 9, Rows: 3}, output); len(output) == 0 {
			return
		}
		sealed, err := OpenSealed(0, Seal(&c))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := sealed.Chunk(); err != nil || !bytes.Equal(got.Data, output) {
			t.Errorf("got %q, %v", got.Data, err)
		}
	})
}
