package aio

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTextSplitAnywhereBecomesTheSameJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	characters := []rune(strings.Repeat("aé─😀\"\\\n\x1b\u2028", 6000))
	random.Shuffle(len(characters), func(i, j int) { characters[i], characters[j] = characters[j], characters[i] })
	text := string(characters)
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
