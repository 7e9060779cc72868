package hold

import (
	"slices"
	"strings"
	"testing"

	"github.com/panemux/panemux/keys"
)

func TestTheLogIsTheSameHoweverTheOutputIsCut(t *testing.T) {
	const token = keys.TokenPrefix + "secret"
	output := "a\r\nown\r\r\n50%\r99%\r\n\x1b[31mred\x1b[6n\xff " + token[:6] + token + token + "\r\n" + token[:6] + "\r"
	want := "a\nown\r\n50%\r99%\n\x1b[31mred\xff " + token[:6] + "******\n" + token[:6] + "\r"
	for size := 1; size <= len(output); size++ {
		var got strings.Builder
		log := newJobLog(&got, token)
		for piece := range slices.Chunk([]byte(output), size) {
			log.write(piece, false)
		}
		if log.write(nil, true); got.String() != want {
			t.Fatalf("in pieces of %d, the log is %q, not %q", size, got.String(), want)
		}
	}
}
