package aio

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func randomText(random *rand.Rand, length int, pieces ...string) string {
	var text strings.Builder
	for text.Len() < length {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

func TestStreamedReplacementMatchesReplaceAll(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10 {
		text, old := randomText(random, 2*replaceChunk+random.IntN(99), "a", "b", "abab"), randomText(random, 1+random.IntN(6), "a", "b")
		var got strings.Builder
		count, err := copyReplacing(&got, strings.NewReader(text), []byte(old), []byte("<a>"))
		if err != nil || count != strings.Count(text, old) || got.String() != strings.ReplaceAll(text, old, "<a>") {
			t.Fatalf("replacing %q: %d hits, want %d; error %v", old, count, strings.Count(text, old), err)
		}
	}
}

func TestLinesOfAnyLengthAreCopiedWhole(t *testing.T) {
	lines := []string{"one\r\n", strings.Repeat("x", 10_000) + "\n", "\n", "last"}
	for from := range len(lines) + 2 {
		for to := from; to < len(lines)+2; to++ {
			want := lines[min(from, len(lines)):min(to, len(lines))]
			var got strings.Builder
			count, err := copyLines(&got, strings.NewReader(strings.Join(lines, "")), from, to)
			if err != nil || count != len(want) || got.String() != strings.Join(want, "") {
				t.Errorf("lines %d to %d: %d lines, %d bytes, error %v", from, to, count, got.Len(), err)
			}
		}
	}
}

func TestTextSplitAnywhereBecomesTheSameJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	text := randomText(random, 100_000, "a", "é", "─", "😀", "\"", "\\", "\n", "\x1b", "\u2028")
	quoted := bytes.NewBufferString(`"`)
	w := wholeCharacters(jsonEscaper{quoted})
	for rest := []byte(text); len(rest) > 0; {
		n, err := w.Write(rest[:min(len(rest), 1+random.IntN(9000))])
		if err != nil {
			t.Fatal(err)
		}
		rest = rest[n:]
	}
	var got string
	if err := json.Unmarshal(append(quoted.Bytes(), '"'), &got); err != nil || got != text {
		t.Fatalf("the text changed; error %v", err)
	}
}

func TestTranscriptKeepsBothEnds(t *testing.T) {
	out := transcript{keep: shortTranscript}
	var offset int
	var followed string
	for _, piece := range []string{"first", strings.Repeat("😀", 40_000), strings.Repeat("─", 30_000), strings.Repeat("é", 50_001), "last"} {
		_, _ = out.Write([]byte(piece))
		if followed, offset = out.since(offset); followed != piece {
			t.Fatalf("a follower got %d bytes of %d", len(followed), len(piece))
		}
	}
	text, hint := out.text(true)
	if !utf8.ValidString(text) || utf8.RuneCountInString(text) > truncatedLength || strings.Count(text, omission) != 1 ||
		!strings.HasPrefix(text, "first😀") || !strings.HasSuffix(text, "élast") || hint == "" {
		t.Errorf("got %d characters, from %.20q; hint %q", utf8.RuneCountInString(text), text, hint)
	}
}
