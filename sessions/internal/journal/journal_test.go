package journal

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"testing"
)

const testSize = 100_000

func create(t *testing.T) *os.File {
	t.Helper()
	file, err := Create(testSize)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

func open(t *testing.T, file *os.File) *Journal {
	t.Helper()
	j, err := Map(file)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(j.Unmap)
	return j
}

func TestHoldsTheLatestOutputThroughLapsAndCrashes(t *testing.T) {
	file := create(t)
	j := open(t, file)
	random := rand.New(rand.NewPCG(1, 1))
	var all []byte
	for range 300 {
		room := j.Room()
		read := room[:1+random.IntN(min(len(room), 1<<random.IntN(17)))]
		for i := range read {
			read[i] = byte(1 + random.IntN(255))
		}
		all = append(all, read...)
		if random.IntN(3) > 0 {
			j.Commit(len(read))
		}
		// Another process takes over, whether or not the read was committed.
		j = open(t, file)
		j.Recover()

		if j.End() != int64(len(all)) || j.Start() != int64(max(0, len(all)-testSize)) {
			t.Fatalf("after %d bytes the range is [%d, %d)", len(all), j.Start(), j.End())
		}
		if !bytes.Equal(j.AppendRange(nil, j.Start(), j.End()), all[j.Start():]) {
			t.Fatalf("after %d bytes the content is wrong", len(all))
		}
	}
}

func TestTornNoteLeavesTheOneBefore(t *testing.T) {
	file := create(t)
	for _, note := range []string{"first", "second", "third"} {
		j := open(t, file)
		if err := j.WriteNote([]byte(note)); err != nil || string(j.Note()) != note {
			t.Fatalf("wrote %q (%v), read %q", note, err, j.Note())
		}
	}
	j := open(t, file)
	if _, err := file.WriteAt([]byte("x"), j.slotOffset(3)+slotHeaderSize); err != nil {
		t.Fatal(err)
	}
	if note := j.Note(); string(note) != "second" {
		t.Errorf("the note is %q", note)
	}
}

func TestFrozenKeepsItsOffsets(t *testing.T) {
	j := Frozen([]byte("abcde"), 1003)
	if got := j.AppendRange(nil, 999, 1002); j.Start() != 998 || string(got) != "bcd" {
		t.Errorf("it starts at %d, and gave %q", j.Start(), got)
	}
}

func TestLaterFormatIsRefused(t *testing.T) {
	file := create(t)
	open(t, file).header.version = version + 1
	if _, err := Map(file); err == nil {
		t.Error("it was mapped")
	}
}

// A keeper from the first release hands over journals laid out like this.
func TestFormatOneLayout(t *testing.T) {
	const ringSize = 65536 + 16
	layout := make([]byte, 64+ringSize)
	binary.NativeEndian.PutUint32(layout, 0x4a584d50)
	binary.NativeEndian.PutUint32(layout[4:], 1)
	binary.NativeEndian.PutUint64(layout[8:], ringSize)
	binary.NativeEndian.PutUint64(layout[16:], ringSize+2) // the end
	binary.NativeEndian.PutUint64(layout[24:], 7)          // the bookmark
	copy(layout[64+ringSize-3:], "wra")
	copy(layout[64:], "ps, torn")
	slot := []byte("\x00\x00\x00\x04\x00\x00\x00\x00\x00\x00\x00\x02note")
	layout = append(binary.BigEndian.AppendUint32(layout, crc32.ChecksumIEEE(slot)), slot...)

	file := create(t)
	if _, err := file.WriteAt(layout, 0); err != nil {
		t.Fatal(err)
	}
	j := open(t, file)
	j.Recover()
	if got := j.AppendRange(nil, ringSize-3, j.End()); string(got) != "wraps, torn" || j.Bookmark() != 7 || string(j.Note()) != "note" {
		t.Errorf("it holds %q, the bookmark %d and the note %q", got, j.Bookmark(), j.Note())
	}
}

func TestSheddingKeepsTheRestAndAReadUnderWay(t *testing.T) {
	file := create(t)
	j := open(t, file)
	random := rand.New(rand.NewPCG(2, 2))
	var all []byte
	var floor int64
	for range 300 {
		room := j.Room()
		read := room[:1+random.IntN(len(room))]
		for i := range read {
			read[i] = byte(1 + random.IntN(255))
		}
		all = append(all, read...)
		if random.IntN(3) == 0 {
			before := j.End() - random.Int64N(1<<random.IntN(18))
			j.Shed(before)
			floor = max(floor, before)
		}
		j = open(t, file)
		j.Recover()
		if j.Start() != max(floor, int64(len(all)-testSize)) || !bytes.Equal(j.AppendRange(nil, j.Start(), j.End()), all[j.Start():]) {
			t.Fatalf("after %d bytes, with those before %d shed, [%d, %d) is wrong", len(all), floor, j.Start(), j.End())
		}
	}
}
