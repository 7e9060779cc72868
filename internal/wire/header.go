package wire

import "encoding/binary"

// See spec.md in hashicorp/yamux.
const (
	yamuxHeaderSize = 12
	yamuxTypeData   = 0
	yamuxTypeWindow = 1
	yamuxTypePing   = 2
	yamuxOpens      = 1               // the flag SYN, which also makes a ping a question
	yamuxAnswers    = 2               // ACK
	yamuxResets     = 8               // RST
	yamuxCloses     = 4 | yamuxResets // FIN or RST
)

// A header starts each of yamux's own frames.
type header []byte

func (h header) kind() byte           { return h[1] }
func (h header) has(flag uint16) bool { return binary.BigEndian.Uint16(h[2:])&flag != 0 }
func (h header) stream() uint32       { return binary.BigEndian.Uint32(h[4:]) }

// body is how many bytes follow it.
func (h header) body() int64 {
	if h.kind() != yamuxTypeData {
		return 0
	}
	return int64(binary.BigEndian.Uint32(h[8:]))
}

// A headerScanner reads along with yamux.
type headerScanner struct {
	partial header
	body    int64 // bytes still to come of the frame before
}

// scan takes the next bytes of the connection, and gives note each header that they complete.
func (s *headerScanner) scan(read []byte, note func(header) error) error {
	for len(read) > 0 {
		skipped := min(s.body, int64(len(read)))
		s.body, read = s.body-skipped, read[skipped:]
		taken := min(yamuxHeaderSize-len(s.partial), len(read))
		if s.partial, read = append(s.partial, read[:taken]...), read[taken:]; len(s.partial) < yamuxHeaderSize {
			break
		}
		if err := note(s.partial); err != nil {
			return err
		}
		s.partial, s.body = s.partial[:0], s.partial.body()
	}
	return nil
}
