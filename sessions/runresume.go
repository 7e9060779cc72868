package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/panemux/panemux/sessions/internal/shell"
)

// keptRuns is how many runs a session remembers, since others may run commands while a caller is away.
const keptRuns = 8

var errResumed = errors.New("the run has been resumed on another connection")

// A runRecord is what it takes to find a run's output and status again.
type runRecord struct {
	Name      shell.Name `json:"name"`
	Offset    int64      `json:"offset"` // at which it began
	ShellPID  int        `json:"shell_pid"`
	CalledOff bool       `json:"called_off,omitempty"`
	InputCut  bool       `json:"input_cut,omitempty"` // set from the start, so that a crash leaves it set
}

func callOffRun(r *runRecord)    { r.CalledOff = true }
func completeInput(r *runRecord) { r.InputCut = false }

// recordRunLocked and amendRunLocked make a new slice, since copies of the facts share the old one.
func (s *Session) recordRunLocked(r runRecord) {
	runs := s.facts.Runs
	s.facts.Runs = slices.Concat(runs[max(0, len(runs)-keptRuns+1):], []runRecord{r})
}

func (s *Session) amendRunLocked(name shell.Name, change func(*runRecord)) {
	if i := slices.IndexFunc(s.facts.Runs, func(r runRecord) bool { return r.Name == name }); i >= 0 {
		s.facts.Runs = slices.Clone(s.facts.Runs)
		change(&s.facts.Runs[i])
	}
}

func (s *Session) amendRun(name shell.Name, change func(*runRecord)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.amendRunLocked(name, change)
	s.writeNoteLocked()
}

// findRun takes the empty name for the latest run.
func (s *Session) findRun(name shell.Name) (runRecord, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range slices.Backward(s.facts.Runs) {
		switch {
		case name != "" && name != r.Name:
		case r.CalledOff:
			return r, errors.New("the run was called off as it was being typed, and is not tried again")
		default:
			return r, nil
		}
	}
	if name == "" {
		return runRecord{}, errors.New("the session has had no run to resume")
	}
	return runRecord{}, fmt.Errorf("the run is not tried again: it never began, or %d others have come since", keptRuns)
}

// A runPlace is a point in a run's text: so much of it after an offset at which no escape sequence was under way.
type runPlace struct {
	name   shell.Name
	offset int64 // 0 for the start of the run
	text   int
	lost   int64
}

const placeFormat = "%d.%d.%d.%s"

func (o RunOptions) reached(p runPlace) error {
	if o.Reached == nil {
		return nil
	}
	return o.Reached(fmt.Sprintf(placeFormat, p.offset, p.text, p.lost, p.name))
}

func parsePlace(text string) (p runPlace, err error) {
	if text == "" {
		return p, nil
	}
	if _, err := fmt.Sscanf(text, placeFormat, &p.offset, &p.text, &p.lost, &p.name); err != nil || min(p.offset, int64(p.text), p.lost) < 0 {
		return p, fmt.Errorf("%.60q is not a place in a run", text)
	}
	return p, nil
}

// ResumeRun goes on with a run from a place that RunOptions.Reached was told, and ends the call that started it if that is still there.
// With no place, it gives the latest run from its start. It types nothing, and passes on no input.
func (s *Session) ResumeRun(ctx context.Context, place string, options RunOptions) (RunResult, error) {
	at, err := parsePlace(place)
	if err != nil {
		return RunResult{}, err
	}
	if err := s.runner.awaitHandOver(ctx, at.name); err != nil {
		return RunResult{}, err
	}
	record, err := s.findRun(at.name)
	if err != nil {
		return RunResult{}, err
	}
	at.name = record.Name
	if err := options.reached(at); err != nil {
		return RunResult{}, err
	}
	f := &follower{session: s, shellPID: record.ShellPID, options: options, offset: cmp.Or(at.offset, record.Offset), results: at.name.Output(), place: at, repeats: at.text}
	if at.offset > 0 {
		f.results = at.name.Rest()
	}
	f.tail = s.Tail(f.offset, true)
	defer f.tail.Close()
	result, err := f.follow(ctx)
	if err != nil {
		return result, err
	}
	// A call that was there to the end has passed on all the input that was wanted.
	if attended := s.runner.release(at.name); !attended {
		if record, _ = s.findRun(at.name); record.InputCut {
			err = fmt.Errorf("the command's input was cut short when its caller left; its status was %d", result.Status)
		}
	}
	return result, err
}

// awaitHandOver waits until the run of that name, or any with "", has begun or never will.
// Only a run's own caller knows its name, and would not resume if its first call were not dead.
func (r *runner) awaitHandOver(ctx context.Context, name shell.Name) error {
	c := r.call.Load()
	if c == nil || name != "" && name != c.name {
		return nil
	}
	select {
	case <-c.settled:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if name != "" {
		c.cancel(errResumed)
		r.release(name)
	}
	return nil
}

// release frees the runner from the call that started a run, which may be stuck on a dead link. It reports whether there was one.
func (r *runner) release(name shell.Name) bool {
	c := r.call.Load()
	return c != nil && c.name == name && r.call.CompareAndSwap(c, nil)
}
