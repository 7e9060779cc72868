//go:build bench

package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// A row is one line of the table.
type row struct{ name, unit string }

// A comparison takes its measures on each kind in turn, every time on a new server.
// The first kind is panemux and the second its peer.
type comparison struct {
	kinds  []kind
	rows   []row
	rounds int
}

// compare prints one row.
func compare(t *testing.T, name, unit string, kinds []kind, measure func(*testing.T, *stack) float64) {
	comparison{kinds, []row{{name, unit}}, *rounds}.run(t, alone(measure))
}

// compareOften is compare for a measure that varies much from one server to the next.
func compareOften(t *testing.T, name, unit string, kinds []kind, measure func(*testing.T, *stack) float64) {
	comparison{kinds, []row{{name, unit}}, 3 * *rounds}.run(t, alone(measure))
}

// compareOnce is compare for one that hardly varies.
func compareOnce(t *testing.T, name, unit string, kinds []kind, measure func(*testing.T, *stack) float64) {
	comparison{kinds, []row{{name, unit}}, 1}.run(t, alone(measure))
}

// compareInTurns prints one row for a measure that is finer than the machine's speed is steady. In each round every kind's
// server is up at once, and they take short turns. Prepare returns what takes one turn's samples.
func compareInTurns(t *testing.T, name, unit string, kinds []kind, turns int, prepare func(*stack) func() []float64) {
	if !isWanted(kinds) {
		return
	}
	samples := map[kind][]float64{}
	for range 2 * *rounds {
		t.Run("in turns", func(t *testing.T) {
			present := slices.DeleteFunc(slices.Clone(kinds), func(k kind) bool { return k.missing() != "" })
			takeTurn := map[kind]func() []float64{}
			for _, k := range present {
				takeTurn[k] = prepare(k.start(t))
			}
			for range turns {
				for _, k := range present {
					samples[k] = append(samples[k], takeTurn[k]()...)
				}
			}
		})
	}
	row{name, unit}.print(kinds, samples)
}

func isWanted(kinds []kind) bool { return *onlyDoor == "" || *onlyDoor == kinds[0].door }

func alone(measure func(*testing.T, *stack) float64) func(*testing.T, *stack) []float64 {
	return func(t *testing.T, s *stack) []float64 { return []float64{measure(t, s)} }
}

// run prints the rows. Measure returns a figure for each.
func (c comparison) run(t *testing.T, measure func(*testing.T, *stack) []float64) {
	if !isWanted(c.kinds) {
		return
	}
	samples := make([]map[kind][]float64, len(c.rows))
	for i := range samples {
		samples[i] = map[kind][]float64{}
	}
	for range c.rounds {
		for _, k := range c.kinds {
			if k.missing() != "" {
				continue
			}
			t.Run(k.String(), func(t *testing.T) {
				for i, value := range measure(t, k.start(t)) {
					samples[i][k] = append(samples[i][k], value)
				}
			})
		}
	}
	for i, r := range c.rows {
		r.print(c.kinds, samples[i])
	}
}

func (r row) print(kinds []kind, samples map[kind][]float64) {
	cells := make([]string, len(kinds))
	for i, k := range kinds {
		switch {
		case k.missing() != "":
			cells[i] = "skipped, no " + k.missing()
		case len(samples[k]) == 0:
			cells[i] = "failed"
		default:
			cells[i] = strings.TrimSpace(figure(percentile(samples[k], 50)) + " " + r.unit)
		}
		if i > 0 {
			cells[i] = k.String() + ": " + cells[i]
		}
	}
	ratio := ""
	if peer := percentile(samples[kinds[1]], 50); peer > 0 {
		ratio = fmt.Sprintf("%.2fx", percentile(samples[kinds[0]], 50)/peer)
	}
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", r.name, kinds[0].door, cells[0], cells[1], ratio, strings.Join(cells[2:], "; "))
}

func figure(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}

func percentile(samples []float64, p int) float64 {
	if len(samples) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(samples))[len(samples)*p/100]
}

func millisecondsSince(start time.Time) float64 { return time.Since(start).Seconds() * 1000 }
