package segment

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/panemux/panemux/internal/vt"
)

// A sealed segment is sealedHeading, with the format's version, Chunk.Alt and the length of the output; then the sections
// below, each a length and a zstd frame; then a big-endian CRC-32C of all that. Numbers after the heading are varints.
const sealedHeading = "panemux-sealed %d %t %d\n"

const (
	textSection    = iota // the lines, each ended by LF
	offsetsSection        // for each line, how far its offset is from the last one's plus that line's length
	stampsSection         // for each stamp, its offset and Unix microseconds less those of the last, its columns and its rows
	marksSection          // the prompt marks, as JSON
	residueSection        // see residue.go
	sections
)

// maxSection is above any that a segment makes.
const maxSection = 8 * maxTranscript

// In pools, an idle server keeps neither. Their options are valid, so making them cannot fail.
var (
	compressors = sync.Pool{New: func() any {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20),
			zstd.WithAllLitEntropyCompression(true)) // or else hashes and numbers are stored as they are
		return encoder
	}}
	decompressors = sync.Pool{New: func() any {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxSection))
		return decoder
	}}
)

// Seal returns the sealed form of c.
func Seal(c *Chunk) []byte {
	t := c.Transcribe(false)
	var parts [sections][]byte
	parts[textSection], parts[residueSection] = t.Text, encodeResidue(c, t)
	parts[marksSection], _ = json.Marshal(t.Marks) // They have nothing that JSON cannot hold.
	expected := c.Start
	for i, offset := range t.Offsets {
		parts[offsetsSection] = binary.AppendVarint(parts[offsetsSection], offset-expected)
		expected = offset + int64(len(t.Line(i)))
	}
	last := Stamp{Offset: c.Start, Time: time.UnixMicro(0)}
	for _, stamp := range c.Stamps {
		for _, n := range []int64{stamp.Offset - last.Offset, stamp.Time.UnixMicro() - last.Time.UnixMicro(), int64(stamp.Cols), int64(stamp.Rows)} {
			parts[stampsSection] = binary.AppendVarint(parts[stampsSection], n)
		}
		last = stamp
	}

	compressor := compressors.Get().(*zstd.Encoder)
	defer compressors.Put(compressor)
	file := fmt.Appendf(nil, sealedHeading, version, c.Alt, len(c.Data))
	for _, part := range parts {
		file = appendBytes(file, compressor.EncodeAll(part, nil))
	}
	return binary.BigEndian.AppendUint32(file, crc32.Checksum(file, castagnoli))
}

// Sealed is a sealed segment, of which each method unpacks only what it needs.
type Sealed struct {
	Start, End int64
	alt        bool
	frames     [sections][]byte
}

// OpenSealed checks a sealed segment that begins at start. The result shares file's memory.
func OpenSealed(start int64, file []byte) (*Sealed, error) {
	s, length := &Sealed{Start: start}, uint32(0)
	rest, err := cutHeading(file, sealedHeading, &s.alt, &length)
	if err != nil {
		return nil, err
	}
	d := decoder{rest: rest}
	for i := range s.frames {
		s.frames[i] = d.bytes(d.unsigned())
	}
	if len(d.rest) != crc32.Size || length > maxSection || binary.BigEndian.Uint32(d.rest) != crc32.Checksum(file[:len(file)-crc32.Size], castagnoli) {
		return nil, errDamaged
	}
	s.End = start + int64(length)
	return s, nil
}

func (s *Sealed) unpack(dst []byte, section int) ([]byte, error) {
	decompressor := decompressors.Get().(*zstd.Decoder)
	defer decompressors.Put(decompressor)
	return decompressor.DecodeAll(s.frames[section], dst)
}

// AppendText appends the segment's lines.
func (s *Sealed) AppendText(dst []byte) ([]byte, error) { return s.unpack(dst, textSection) }

// Chunk returns the segment's output.
func (s *Sealed) Chunk() (c Chunk, err error) {
	c = Chunk{Start: s.Start, Alt: s.alt}
	text, err := s.AppendText(nil)
	if err != nil {
		return c, err
	}
	residue, err := s.unpack(nil, residueSection)
	if err != nil {
		return c, err
	}
	if c.Data, err = applyResidue(make([]byte, 0, s.End-s.Start), text, residue); err != nil || c.End() != s.End {
		return c, errDamaged
	}
	c.Stamps, err = s.Stamps()
	return c, err
}

// Transcript completes text, which is from AppendText. It leaves out the marks.
func (s *Sealed) Transcript(text []byte) (*Transcript, error) {
	offsets, err := s.unpack(nil, offsetsSection)
	if err != nil {
		return nil, err
	}
	lines := bytes.Count(text, []byte{'\n'})
	t := &Transcript{Text: text, Offsets: make([]int64, lines), ends: make([]int32, lines)}
	d, expected, end := decoder{rest: offsets}, s.Start, 0
	for i := range lines {
		length := bytes.IndexByte(text[end:], '\n')
		t.Offsets[i], end = expected+d.signed(), end+length+1
		t.ends[i], expected = int32(end), t.Offsets[i]+int64(length)
	}
	if d.failed {
		return nil, errDamaged
	}
	t.Stamps, err = s.Stamps()
	return t, err
}

// Stamps returns the segment's times and sizes.
func (s *Sealed) Stamps() (stamps Stamps, err error) {
	packed, err := s.unpack(nil, stampsSection)
	if err != nil {
		return nil, err
	}
	d, offset, micros := decoder{rest: packed}, s.Start, int64(0)
	for len(d.rest) > 0 {
		step := d.signed()
		offset, micros = offset+step, micros+d.signed()
		if step < 0 || offset < s.Start || offset >= s.End {
			return nil, errDamaged
		}
		stamps = append(stamps, Stamp{Offset: offset, Time: time.UnixMicro(micros), Cols: int(d.signed()), Rows: int(d.signed())})
	}
	if d.failed || len(stamps) == 0 || stamps[0].Offset != s.Start {
		return nil, errDamaged
	}
	return stamps, nil
}

// Marks returns the segment's prompt marks.
func (s *Sealed) Marks() (marks []vt.PromptMark, err error) {
	packed, err := s.unpack(nil, marksSection)
	if err == nil {
		err = json.Unmarshal(packed, &marks)
	}
	return marks, err
}
