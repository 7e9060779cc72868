package files

import (
	"math/rand/v2"
	"strings"
	"testing"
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
			count, err := CopyLines(&got, strings.NewReader(strings.Join(lines, "")), from, to)
			if err != nil || count != len(want) || got.String() != strings.Join(want, "") {
				t.Errorf("lines %d to %d: %d lines, %d bytes, error %v", from, to, count, got.Len(), err)
			}
		}
	}
}
