package segment

import (
	"bytes"
	"encoding/binary"
)

// A residue is what turns a chunk's text back into its bytes, so that a sealed segment holds both for little more
// than the price of one. It is a series of steps. Each is a length and that many bytes of output; then, except in the
// last, how much of the text to skip and how much to copy, where 0 copies the rest of the line. Numbers are varints.
const (
	keyLength = 4   // of the text that is looked for in the output
	keyReach  = 256 // how far ahead it is looked for
)

func encodeResidue(c *Chunk, t *Transcript) (residue []byte) {
	done, copied := 0, 0 // how far the steps so far reach in the output and in the text
	for i, offset := range t.Offsets {
		at, end := max(done, int(offset-c.Start)), len(c.Data)
		if i+1 < len(t.Offsets) {
			end = int(t.Offsets[i+1] - c.Start)
		}
		for rest := t.Line(i); len(rest) > 0 && at < end; {
			found := bytes.Index(c.Data[at:min(end, at+keyReach)], rest[:min(keyLength, len(rest))])
			if found < 0 {
				rest = rest[1:]
				continue
			}
			at += found
			from, n := int(t.ends[i])-1-len(rest), commonPrefix(c.Data[at:], rest)
			residue = binary.AppendUvarint(appendBytes(residue, c.Data[done:at]), uint64(from-copied))
			residue = binary.AppendUvarint(residue, uint64(n%len(rest)))
			at, rest = at+n, rest[n:]
			done, copied = at, from+n
		}
	}
	return appendBytes(residue, c.Data[done:])
}

func appendBytes(dst, p []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(p))), p...)
}

func commonPrefix(a, b []byte) (n int) {
	if bytes.HasPrefix(a, b) {
		return len(b)
	}
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// applyResidue appends the output that residue makes of text.
func applyResidue(dst, text, residue []byte) ([]byte, error) {
	steps, source := &decoder{rest: residue}, &decoder{rest: text}
	for {
		if dst = append(dst, steps.bytes(steps.unsigned())...); len(steps.rest) == 0 {
			break
		}
		source.bytes(steps.unsigned())
		n := steps.unsigned()
		if n == 0 {
			n = uint64(bytes.IndexByte(source.rest, '\n'))
		}
		dst = append(dst, source.bytes(n)...)
	}
	if steps.failed || source.failed {
		return nil, errDamaged
	}
	return dst, nil
}

// A decoder takes numbers and bytes from the front of rest. After a failure nothing is left.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) bytes(n uint64) (p []byte) {
	if n > uint64(len(d.rest)) {
		d.rest, d.failed = nil, true
		return nil
	}
	p, d.rest = d.rest[:n], d.rest[n:]
	return p
}

func (d *decoder) unsigned() uint64 {
	n, size := binary.Uvarint(d.rest)
	d.skip(size)
	return n
}

func (d *decoder) signed() int64 {
	n, size := binary.Varint(d.rest)
	d.skip(size)
	return n
}

func (d *decoder) skip(size int) {
	if size <= 0 {
		size = len(d.rest) + 1
	}
	d.bytes(uint64(size))
}
