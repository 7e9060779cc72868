package layout

import (
	"encoding/json"
	"image"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
)

var screen = image.Rect(0, 0, 200, 60)

func TestPanesAndBordersTileTheScreen(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		tree, next := Tree{Session: "0"}, 1
		for range 25 {
			ids := tree.Sessions()
			plan, _ := tree.Arrange(screen)
			some := ids[random.IntN(len(ids))]
			changed := tree.Insert(some, strconv.Itoa(next), []Direction{Row, Column}[random.IntN(2)])
			switch step := random.IntN(8); {
			case step == 0 && tree.IsSplit():
				changed = tree.Without(some)
			case step == 1:
				changed = tree.Even()
			case step < 4 && tree.IsSplit():
				changed = tree.Move(plan.Dividers[random.IntN(len(plan.Dividers))], image.Pt(random.IntN(200), random.IntN(60)))
				if _, fits := changed.Arrange(screen); !fits {
					t.Fatalf("a move left no room in %+v", changed)
				}
			}
			if _, fits := changed.Arrange(screen); fits {
				tree, next = changed, next+1
			}
			checkTiling(t, tree)
		}
	}
}

func checkTiling(t *testing.T, tree Tree) {
	t.Helper()
	plan, _ := tree.Arrange(screen)
	var tiles []image.Rectangle
	for _, pane := range plan.Panes {
		tiles = append(tiles, pane.Frame)
	}
	for _, divider := range plan.Dividers {
		if divider.Split == Row {
			tiles = append(tiles, divider.Line)
		}
	}
	cells := 0
	for i, tile := range tiles {
		if cells += tile.Dx() * tile.Dy(); !tile.In(screen) || slices.ContainsFunc(tiles[:i], tile.Overlaps) {
			t.Fatalf("%v is off the screen, or on another, in %+v", tile, tree)
		}
	}
	if err := Check(tree); err != nil || cells != screen.Dx()*screen.Dy() {
		t.Fatalf("%d cells are covered by %+v; %v", cells, tree, err)
	}
}

func TestDividersAndNeighbours(t *testing.T) {
	tree := Tree{Session: "a"}.Insert("a", "b", Row).Insert("b", "c", Column)
	plan, _ := tree.Arrange(screen)
	edge, _ := plan.Edge("c", Row)
	plan, _ = tree.Move(edge, image.Pt(30, 0)).Arrange(screen)
	if got := plan.Pane("c").Content(); got != image.Rect(31, 31, 200, 60) {
		t.Errorf("c is at %v", got)
	}
	for step, want := range map[image.Point]string{{-1, 0}: "a", {0, -1}: "b", {1, 0}: "", {0, 1}: ""} {
		if got := plan.Neighbour("c", step); got != want {
			t.Errorf("towards %v is %q", step, got)
		}
	}
}

const formatOne = `{"version":1,"layouts":[{"split":"row","children":[{"session":"a","size":0.5},{"session":"b","size":0.5}]}]}` + "\n"

func TestFormatOneAndLaterOnes(t *testing.T) {
	for stored, want := range map[string]string{"": formatOne, `{"version":2}`: `{"version":2}`, "{": "{"} {
		dir, log := t.TempDir(), slog.New(slog.DiscardHandler)
		path := filepath.Join(dir, fileName)
		if stored != "" && os.WriteFile(path, []byte(stored), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
		err := Open(dir, log).Change("a", func(string) bool { return true }, func(t Tree) Tree { return t.Insert("a", "b", Row) })
		if got, _ := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("%q became %q; %v", stored, got, err)
		}
		layouts, _ := Open(dir, log).All()
		if got, _ := json.Marshal(file{1, layouts}); stored == "" && string(got)+"\n" != formatOne {
			t.Errorf("it opens as %s", got)
		}
	}
}
