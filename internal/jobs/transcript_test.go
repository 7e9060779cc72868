package jobs

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestTranscriptKeepsBothEnds(t *testing.T) {
	out := Transcript{keep: shortTranscript}
	var offset int
	var followed string
	for _, piece := range []string{"first", strings.Repeat("😀", 40_000), strings.Repeat("─", 30_000), strings.Repeat("é", 50_001), "last"} {
		_, _ = out.Write([]byte(piece))
		if followed, offset = out.Since(offset); followed != piece {
			t.Fatalf("a follower got %d bytes of %d", len(followed), len(piece))
		}
	}
	text, hint := out.Text(true)
	if !utf8.ValidString(text) || utf8.RuneCountInString(text) > truncatedLength || strings.Count(text, omission) != 1 ||
		!strings.HasPrefix(text, "first😀") || !strings.HasSuffix(text, "élast") || hint == "" {
		t.Errorf("got %d characters, from %.20q; hint %q", utf8.RuneCountInString(text), text, hint)
	}
}
