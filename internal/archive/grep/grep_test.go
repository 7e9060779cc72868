package grep

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestNoMatchingLineIsPassedOver(t *testing.T) {
	words := []string{"error", "ERROR", "Task", "taſK", "É", "é", " ", "42", "*", "[", "{", "\n", "\n"}
	parts := []string{"error", "task", "é", "4", `\d+`, "^", "$", ".", "(or|sk)", "x?", "(?i:r)", "|", `\*`, `\[`, `\n`, "(ro){1,2}", "(Ta)*", `\b`}
	r := rand.New(rand.NewPCG(1, 0))
	join := func(from []string, n int) (text string) {
		for range n {
			text += from[r.IntN(len(from))]
		}
		return text
	}
	for range 3000 {
		expression, text := join(parts, r.IntN(4)), []byte(join(words, 60)+"\n")
		p, err := Compile(expression, r.IntN(2) == 0)
		if err != nil {
			t.Fatal(err)
		}
		var got, want []int
		for start, line := range p.Candidates(text) {
			if p.Match(line) {
				got = append(got, start)
			}
		}
		start := 0
		for line := range bytes.Lines(text) {
			if p.Match(line[:len(line)-1]) {
				want = append(want, start)
			}
			start += len(line)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%v in %q: got %v, want %v", p, text, got, want)
		}
	}
}

func TestOnlyLinesWithAClueAreCandidates(t *testing.T) {
	p, err := Compile(`(panic|fatal): \d+`, true)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, line := range p.Candidates([]byte("ok\nPANIC now\nfine: 1\nfatal: 2\n")) {
		got = append(got, string(line))
	}
	if !slices.Equal(got, []string{"PANIC now", "fatal: 2"}) {
		t.Errorf("got %q", got)
	}
}

func TestBadPatternsAreExplained(t *testing.T) {
	for expression, want := range map[string]string{
		"a(": "missing closing )", strings.Repeat("a", 5000): "4096 bytes", strings.Repeat("[ab]{1000}", 10): "repeats too much",
	} {
		if _, err := Compile(expression, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v", expression, err)
		}
	}
}
