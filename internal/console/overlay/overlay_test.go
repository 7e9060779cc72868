package overlay

import (
	"image"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/panemux/panemux/internal/hotkey"
	"github.com/panemux/panemux/internal/vt"
)

var pane = image.Rect(0, 0, 10, 4)

func sampleSheet() *vt.Sheet {
	term := vt.New(pane.Dx(), pane.Dy(), 100)
	term.Write([]byte("  one two\r\n\r\na \x1b[31mNeedle\x1b[m that wraps\r\n界界 b.c\r\nneedle\r\n$ "))
	return term.Sheet()
}

func TestCopying(t *testing.T) {
	for keys, want := range map[string]string{
		"g^vey":                                 "one",
		"gwwv$\r":                               "two",
		"g}jVy":                                 "a Needle that wraps\n",
		"?needle\rnv3ey":                        "Needle that wraps",
		"?Needle\rnvey":                         "Needle",
		"g/that w\rvjjy":                        "that wraps\n界界 b.c",
		"2k0vly":                                "界界",
		"2k$vby":                                ".c",
		"2k$vBy":                                "b.c",
		"\x10\x01\x00\x1bf\x1bw":                "needle",
		"kv\x1b[Ao\x1b[Cy":                      "界 b.c\nneed",
		"\x1b[<0;1;3M\x1b[<32;3;3M\x1b[<0;3;3m": "nee",
		"vq":                                    "",
	} {
		c := NewCopy(sampleSheet(), nil, false)
		for p := range hotkey.Presses([]byte(keys)) {
			c.Press(p, pane)
		}
		if !c.Done || c.Copied != want {
			t.Errorf("%q copied %q, not %q; done: %v", keys, c.Copied, want, c.Done)
		}
	}
}

func TestASelectionKeepsItsTextAtAnotherWidth(t *testing.T) {
	for cols := 2; cols < 30; cols++ {
		c := NewCopy(sampleSheet(), nil, false)
		for p := range hotkey.Presses([]byte("?Needle\rv3e")) {
			c.Press(p, pane)
		}
		resized := image.Rect(0, 0, cols, 2)
		if c.Fit(resized.Size()); !c.cursor.Sub(image.Pt(0, c.top)).In(resized) {
			t.Errorf("in %d columns the cursor is at %v, and the top at %d", cols, c.cursor, c.top)
		}
		if c.Press(hotkey.Press{Name: "y"}, resized); c.Copied != "Needle that wraps" {
			t.Errorf("in %d columns it copied %q", cols, c.Copied)
		}
	}
}

func TestAnyKeysAtAnySizeLeaveACursorInThePane(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	keys := strings.Fields("h j k l w b e E B 0 ^ $ { } g G H M L n N v V o 9 \x02 \x06 \x15 /e\r ?zz\r \x1b[<64;1;1M \x1b[<65;1;1M \x1b[<0;70;70M \x1b[<32;1;1M \x1b[A \x1b[B \x7f")
	canvas := vt.NewCanvas()
	for range 200 {
		area := image.Rect(0, 0, 1+random.IntN(14), 1+random.IntN(16))
		c, s := NewCopy(sampleSheet(), nil, false), NewSwitcher("", random.IntN(2) == 0)
		for range 30 {
			s.SetEntries([]Entry{{ID: "1", Name: "界界界界界"}, {ID: "2", Dir: "/e"}}[:random.IntN(3)])
			for p := range hotkey.Presses([]byte(keys[random.IntN(len(keys))])) {
				c.Press(p, area)
				s.Press(p, area)
			}
			canvas.Clear(area.Dx(), area.Dy())
			s.Draw(canvas, area)
			if c.Draw(canvas, area); !c.cursor.Sub(image.Pt(0, c.top)).In(area) {
				t.Fatalf("the cursor is at %v, and the top at %d, in %v", c.cursor, c.top, area)
			}
		}
	}
}

func TestTheSwitcherPrefersNames(t *testing.T) {
	entries := []Entry{{ID: "1", Name: "api", Dir: "/web"}, {ID: "2", Name: "edit", Program: "vim"}, {ID: "3", Name: "web"}}
	for keys, want := range map[string]Entry{
		"\r": entries[1], "wb\r": entries[2], "wb\x1b[B\r": entries[0], "vim\r": entries[1], "x\x7f\r": entries[0],
		"\x1b[200~we\rb\x1b[201~\r": entries[2], "fresh\r": {Name: "fresh"},
	} {
		s := NewSwitcher("2", true)
		s.SetEntries(entries)
		var actions []Action
		for p := range hotkey.Presses([]byte(keys)) {
			if action := s.Press(p, image.Rect(0, 0, 80, 24)); action != None {
				actions = append(actions, action)
			}
		}
		if got, _ := s.Selected(); got != want || len(actions) != 1 || actions[0] != Open {
			t.Errorf("%q chose %+v by %v", keys, got, actions)
		}
	}
}
