package sessions

import (
	"bytes"
	"context"
	"errors"
	"testing"
	"time"
)

// muchText is more than a terminal holds.
var muchText = bytes.Repeat([]byte("echo spilt\n"), 100_000)

func TestInterruptOvertakesUnreadInput(t *testing.T) {
	for _, modes := range []string{"icanon", "-icanon"} {
		t.Run(modes, func(t *testing.T) {
			st := openStore(t, t.TempDir())
			s := startScript(t, st, `stty `+modes+`; trap : INT; sh -c 'echo deaf; exec sleep 1000'; echo woken; read x; echo "got $x."; read x`)
			check(t, s.Send(patient(t), []byte("\n")))
			awaitText(t, s, "deaf")

			soon, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
			defer cancel()
			if err := s.Send(soon, muchText); !errors.Is(err, context.DeadlineExceeded) {
				t.Fatalf("a send that nothing reads gave %v", err)
			}
			blocked, stream := make(chan error), s.Writer(patient(t))
			go func() {
				_, err := stream.Write(muchText)
				blocked <- err
			}()
			check(t, s.Press(patient(t), must(ParseKey("C-c"))(t)))
			awaitText(t, s, "woken")
			err := <-blocked
			if _, later := stream.Write([]byte("rest\n")); !errors.Is(err, errInterrupted) || !errors.Is(later, errInterrupted) {
				t.Errorf("the interrupted text gave %v, and then %v", err, later)
			}
			check(t, s.Send(patient(t), []byte("next\n")))
			awaitText(t, s, `got next\.`)
		})
	}
}

func TestEndOfInputReachesTheProgram(t *testing.T) {
	st := openStore(t, t.TempDir())
	for _, c := range []struct{ script, input, want string }{
		{`echo "$(wc -l) lines"`, "a\n", "1 lines"},
		{`echo "$(wc -c) bytes"`, "a\nbc", "4 bytes"},
		{`echo "$(wc -c) bytes"`, "", "0 bytes"},
		{`cat; cat; echo both`, "a\n", "both"},
		{`echo "$(wc -l) lines"`, string(muchText), "100000 lines"},
		{`exec bash --norc`, "echo $((6 * 7))\nsleep 0.1\n", "42"},
	} {
		s := must(st.Create(Spec{Argv: []string{"sh", "-c", c.script}}))(t)
		v := must(s.Attach(ViewerOptions{}))(t)
		check(t, v.Type(patient(t), []byte(c.input)))
		if err := v.EndInput(patient(t)); !errors.Is(err, ErrExited) {
			t.Errorf("%s: %v", c.script, err)
		}
		awaitText(t, s, c.want)
		v.Leave()
	}
}

func TestOfferTakesAKeyOnlyIfNothingWouldWait(t *testing.T) {
	s := startPrinting(t, "")
	typist, other := attachUser(t, s, ViewerOptions{Size: defaultSize}), attachUser(t, s, ViewerOptions{Size: Size{Cols: 50, Rows: 9}})
	guest := attachUser(t, s, ViewerOptions{Size: defaultSize, ReadOnly: true})
	defer typist.viewer.Leave()
	defer guest.viewer.Leave()
	taken := other.viewer.Offer([]byte("a")) + guest.viewer.Offer([]byte("b"))
	other.viewer.Leave()
	taken += other.viewer.Offer([]byte("c"))
	check(t, s.keyboard.take(patient(t)))
	taken += typist.viewer.Offer([]byte("d"))
	s.keyboard.release()
	if taken += typist.viewer.Offer([]byte("!")); taken != 1 {
		t.Errorf("%d keys were taken", taken)
	}
	awaitText(t, s, "printed!")
}
