//go:build bench

// Package bench measures panemux and its peers from outside, with the same clients, in turns.
// `make bench` runs it. It is written as tests for their clean-up, and asserts no figure.
package bench

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/panemux/panemux/integration/internal/harness"
)

const (
	cols, rows = 120, 40
	logSize    = 32 << 20
)

var (
	rounds   = flag.Int("rounds", 3, "how many times to take most measures")
	onlyDoor = flag.String("door", "", "compare only at this door: ssh, web or hub")
	earlier  = flag.String("earlier", "", "another build of panemux, to measure beside this one")
	huge     = flag.Bool("huge", false, "also search 10 GB")
)

// logFile is a coloured build log of logSize bytes.
var logFile string

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "trickle" {
		trickle()
		return
	}
	dir, err := os.MkdirTemp("", "panemux-bench-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	logFile = filepath.Join(dir, "log")
	if err := os.WriteFile(logFile, colouredLog(logSize), 0o600); err != nil {
		panic(err)
	}
	fmt.Printf("%d cores; clients: %s; peers: %s, %s, %s, %s\n\n", runtime.NumCPU(), version("/usr/bin/ssh", "-V"), version("sshd", "-V"), version("tmux", "-V"), version("ttyd", "-v"), version("zellij", "-V"))
	fmt.Println("| Measure | Door | panemux | Peer | Ratio | Also |\n|---|---|---|---|---|---|")
	harness.Main(m)
}

func version(program, flag string) string {
	output, _ := exec.Command(program, flag).CombinedOutput()
	first, _, _ := strings.Cut(strings.ReplaceAll(string(output), ",", "\n"), "\n")
	return cmp.Or(first, "no "+program)
}

func colouredLog(size int) []byte {
	random := rand.New(rand.NewPCG(8, 8))
	levels := []string{"\x1b[32mINFO\x1b[0m ", "\x1b[33mWARN\x1b[0m ", "\x1b[1;31mERROR\x1b[0m", "\x1b[36mDEBUG\x1b[0m"}
	words := strings.Fields("compiling linking cached fetched module package target request worker finished retrying src/server/handler.go")
	var log []byte
	for n := 0; len(log) < size; n++ {
		log = fmt.Appendf(log, "\x1b[2m12:%02d:%02d.%03d\x1b[0m %s", n/60000%60, n/1000%60, n%1000, levels[random.IntN(len(levels))])
		for range 4 + random.IntN(5) {
			log = append(append(log, ' '), words[random.IntN(len(words))]...)
		}
		log = fmt.Appendf(log, " \x1b[35mid=%08x\x1b[0m\n", random.Uint32())
	}
	return log
}

// trickle is the program for the measure of many viewers.
func trickle() {
	ticker := time.NewTicker(time.Millisecond)
	lines := strings.SplitAfter(string(colouredLog(1<<20)), "\n")
	for _, line := range lines[:2000] {
		<-ticker.C
		fmt.Print(line)
	}
}
