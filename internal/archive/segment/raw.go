package segment

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"time"
)

// A raw segment is rawHeading, with the format's version and Chunk.Alt, and then a record for each stamp. A record is, in
// big-endian order: a CRC-32C of its rest (4 bytes), the length of its output (4), the time in Unix microseconds (8),
// columns (2), rows (2), and the output.
const (
	rawHeading     = "panemux-raw %d %t\n"
	recordHeadSize = 20
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	errDamaged = errors.New("the segment is damaged")
)

// AppendHeading appends the start of a raw segment.
func AppendHeading(dst []byte, alt bool) []byte { return fmt.Appendf(dst, rawHeading, version, alt) }

// AppendRecords appends c in the form in which it is added to a raw segment.
func AppendRecords(dst []byte, c *Chunk) []byte {
	for stamp, output := range c.All() {
		start := len(dst)
		dst = binary.BigEndian.AppendUint64(dst, uint64(len(output))) // with room for the sum
		dst = binary.BigEndian.AppendUint64(dst, uint64(stamp.Time.UnixMicro()))
		dst = binary.BigEndian.AppendUint16(dst, uint16(stamp.Cols))
		dst = binary.BigEndian.AppendUint16(dst, uint16(stamp.Rows))
		dst = append(dst, output...)
		binary.BigEndian.PutUint32(dst[start:], crc32.Checksum(dst[start+4:], castagnoli))
	}
	return dst
}

// DecodeRaw reads a raw segment that begins at start, up to any record that is torn or damaged.
// It also returns how many bytes of file that took.
func DecodeRaw(start int64, file []byte) (c Chunk, size int, err error) {
	rest, err := cutHeading(file, rawHeading, &c.Alt)
	if err != nil {
		return c, 0, err
	}
	c.Start, c.Data = start, make([]byte, 0, len(rest))
	for len(rest) >= recordHeadSize {
		length := int64(binary.BigEndian.Uint32(rest[4:]))
		if length == 0 || length > int64(len(rest)-recordHeadSize) ||
			binary.BigEndian.Uint32(rest) != crc32.Checksum(rest[4:recordHeadSize+length], castagnoli) {
			break
		}
		c.Stamps = append(c.Stamps, Stamp{
			Offset: c.End(), Time: time.UnixMicro(int64(binary.BigEndian.Uint64(rest[8:]))),
			Cols: int(binary.BigEndian.Uint16(rest[16:])), Rows: int(binary.BigEndian.Uint16(rest[18:])),
		})
		c.Data, rest = append(c.Data, rest[recordHeadSize:][:length]...), rest[recordHeadSize+length:]
	}
	return c, len(file) - len(rest), nil
}

// cutHeading reads a file's first line, which holds the version and then values, and returns the rest.
func cutHeading(file []byte, format string, values ...any) ([]byte, error) {
	heading, rest, whole := bytes.Cut(file, []byte{'\n'})
	var found int
	n, err := fmt.Sscanf(string(heading), format, append([]any{&found}, values...)...)
	switch {
	case n > 0 && found != version:
		return nil, fmt.Errorf("the segment has format %d, and this panemux reads format %d", found, version)
	case err != nil || !whole:
		return nil, errDamaged
	}
	return rest, nil
}
