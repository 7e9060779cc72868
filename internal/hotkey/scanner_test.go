package hotkey

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

// scan shows commands in angle brackets.
func scan(prefix Key, reads ...string) string {
	var strokes []Stroke
	s := NewScanner(prefix)
	for _, read := range reads {
		strokes = append(strokes, s.Scan([]byte(read))...)
	}
	var out strings.Builder
	for _, stroke := range append(strokes, s.Flush()...) {
		if out.Write(stroke.Text); stroke.Key != "" {
			out.WriteString("<" + stroke.Key + ">")
		}
	}
	return out.String()
}

func TestScannerAtEverySplit(t *testing.T) {
	for input, want := range map[string]string{
		"\x1c\x1b[200~a\x1b[201~":                 "\x1b[200~a\x1b[201~",
		"\x1c\x1b[1;5D\x1c \x1c\x1bOC\x1c\x1b[5~": "<C-Left><Space><Right><PageUp>",
		"\x1c\x1bx\x1c\x1b[13u\x1c\x1b[15~":       "<M-x><Enter><unknown>",
		"a\x1cdb":                                 "a<d>b",
		"\x1c\x1cd":                               "\x1cd",
		"\x1cx":                                   "<x>",
		"\x1cé":                                   "<é>",
		"\x1c\x1b[A":                              "<Up>",
		"\x1c\x1b":                                "<Escape>",
		"\x1c\x04":                                "<C-d>",
		"\x1b[27;5;92~d":                          "<d>",
		"\x1b[92;5uc":                             "<c>",
		"\x1b[92;133u\x1b[100;129u":               "<d>",
		"\x1b[92;5u\x1b[92;5u":                    "\x1b[92;5u",
		"\x1b[92;6ud":                             "\x1b[92;6ud",
		"\x1b[92;5u\x1b[57442;1:3u\x1b[Id":        "\x1b[57442;1:3u\x1b[I<d>",
		"\x1c\x1b[47:63;2u":                       "<?>",
		"\x1b[200~\x1cd\x1b[201~\x1cd":            "\x1b[200~\x1cd\x1b[201~<d>",
		"\x1b[" + strings.Repeat("1", 100):        "\x1b[" + strings.Repeat("1", 100),
		"\x1b[<0;1;1M\x1b[1\x1cd\x1b\x1b[A":       "\x1b[<0;1;1M\x1b[1<d>\x1b\x1b[A",
	} {
		for i := range len(input) + 1 {
			if got := scan('\\', input[:i], input[i:]); got != want {
				t.Errorf("%q split at %d gave %q, want %q", input, i, got, want)
			}
		}
	}
}

func TestAPasteIsMarkedUntilItsEndOrItsPatienceRunsOut(t *testing.T) {
	s := NewScanner('\\')
	got := slices.Concat(s.Scan([]byte("a\x1b[200~b")), s.Scan([]byte("c\x1b[201~d\x1b[200~\x1cd")))
	if s.Patience() == 0 {
		t.Fatal("it would wait for ever for the end of the paste")
	}
	got = slices.Concat(got, s.Flush(), s.Scan([]byte("\x1cd")))
	want := []Stroke{
		{Text: []byte("a")},
		{Text: []byte("\x1b[200~b"), Pasted: true},
		{Text: []byte("c\x1b[201~"), Pasted: true},
		{Text: []byte("d")},
		{Text: []byte("\x1b[200~\x1cd"), Pasted: true},
		{Key: "d"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the strokes are %+v", got)
	}
}

func TestOtherPrefixes(t *testing.T) {
	for name, want := range map[string]string{"C-B": "\x1cd<d>", "none": "\x1cd\x02d", Default: "<d>\x02d"} {
		prefix, err := Parse(name)
		if got := scan(prefix, "\x1cd\x02d"); err != nil || got != want {
			t.Errorf("with %s: %q, %v", name, got, err)
		}
	}
	for _, name := range []string{"", "b", "C-", "C-m", "C-bb", "M-b"} {
		if _, err := Parse(name); err == nil {
			t.Errorf("%q was taken", name)
		}
	}
}

func FuzzScannerLosesNothingElse(f *testing.F) {
	f.Add("a\x1b[1;5A\x1b[200~x\x1b", 3)
	f.Fuzz(func(t *testing.T, input string, split int) {
		if split < 0 || split > len(input) || Key('\\').In([]byte(input)) {
			return
		}
		if got := scan('\\', input[:split], input[split:]); got != input {
			t.Fatalf("%q came out as %q", input, got)
		}
	})
}
