package shell

import (
	"slices"
	"strings"
	"testing"
)

func TestInteractive(t *testing.T) {
	for line, want := range map[string]Syntax{
		"-bash": POSIX, "/bin/sh -il": POSIX, "bash --rcfile rc -o vi": POSIX, "busybox ash": POSIX, "zsh +m": POSIX,
		"fish -C setup": Fish, "bash --norc": POSIX,
		"bash script": 0, "sh -ec true": 0, "fish --command=true": 0, "busybox": 0, "busybox vi": 0, "python3": 0, "": 0,
	} {
		if got, ok := Interactive(strings.Fields(line)); ok != (want != 0) || ok && got != want {
			t.Errorf("%q: got %v, %v", line, got, ok)
		}
	}
}

// inEveryChunking calls test with the stream cut into pieces of each size.
func inEveryChunking(stream string, test func(chunks [][]byte)) {
	for size := 1; size <= len(stream); size++ {
		test(slices.Collect(slices.Chunk([]byte(stream), size)))
	}
}

func TestOutputIsFoundHoweverTheStreamIsCut(t *testing.T) {
	job, other := NewJob(NewName(), POSIX, ""), NewJob(NewName(), POSIX, "")
	start, end := job.markerPrefix(startMarker)+"\a", job.markerPrefix(endMarker)
	lookalikes := "a\x1b[1m\x1b]7770;" + other.markerPrefix(endMarker) + "1\a" + end + "'\r\n" + end + "$?\a\x1b"
	for stream, want := range map[string]string{
		"$ cmd\r\n" + start + lookalikes + end + "130\a$ ": lookalikes,
		"$ cm^C" + end + "130\a$ ":                         "",
	} {
		inEveryChunking(stream, func(chunks [][]byte) {
			output, got := job.Output(), ""
			for _, chunk := range chunks {
				written, status, done := output.Next(chunk)
				if got += string(written); done {
					if got != want || status != 130 {
						t.Fatalf("%q: got %q and status %d", chunks, got, status)
					}
					return
				}
			}
			t.Fatalf("%q: no end", chunks)
		})
	}
}

func TestTheCurtainHidesTheEchoAndKeepsItsModes(t *testing.T) {
	job := NewJob(NewName(), POSIX, "")
	stream := "echo\x1b[K\x1b]0;title\a\r\n\x1b[?2004l\x1b>" + job.markerPrefix(readyMarker) + "3,himx,bash\a" +
		"script\r\n" + job.markerPrefix(showMarker) + "\ashown"
	inEveryChunking(stream, func(chunks [][]byte) {
		curtain := job.Curtain()
		var seen []byte
		lifted := false
		for _, chunk := range chunks {
			if !lifted {
				chunk, lifted = curtain.Filter(chunk)
			}
			seen = append(seen, chunk...)
		}
		if string(seen) != "shown" {
			t.Fatalf("%q: viewers see %q", chunks, seen)
		}
		ready := <-curtain.Ready()
		if ready.status != 3 || ready.flags != "himx" || ready.dialect != "bash" || string(ready.modes) != "\x1b[?2004l\x1b>" {
			t.Fatalf("%q: got %+v", chunks, ready)
		}
	})
}

func TestAScriptHoldsNothingThatATerminalActsOn(t *testing.T) {
	script := string(NewJob(NewName(), POSIX, strings.Repeat("\x03\x04\x13\x7f\té\r", 1000)).Script(Ready{}))
	for line := range strings.SplitSeq(strings.TrimSuffix(script, "\n\n"), "\n") {
		if line == "" || len(line) > 1000 || strings.ContainsFunc(line, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Fatalf("line %q", line)
		}
	}
}
