package verbs

import (
	"sync"
	"unicode/utf8"

	"github.com/panemux/panemux/sessions"
)

// maxReportedOutput is how much of the end of the output run --json holds.
const maxReportedOutput = 1 << 20

// A runPrinter gives a run's output to the caller as it comes, or keeps it for a report.
type runPrinter struct {
	request *request
	id      string
	asJSON  bool

	mu      sync.Mutex // held while the caller is written to
	resume  []string
	pending []byte // output that has not been printed
	written int64
}

type runReport struct {
	ExitCode  *int   `json:"exit_code"`
	TimedOut  bool   `json:"timed_out"`
	Output    string `json:"output"`
	Truncated bool   `json:"truncated,omitempty"`
}

// Write keeps text until reached tells where it ends.
func (p *runPrinter) Write(text []byte) (int, error) {
	p.pending, p.written = append(p.pending, text...), p.written+int64(len(text))
	if extra := len(p.pending) - maxReportedOutput; extra > maxReportedOutput {
		p.pending = append(p.pending[:0], p.pending[extra:]...)
	}
	return len(text), nil
}

func (p *runPrinter) reached(place string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.asJSON && p.resume != nil: // A report is printed whole, so it resumes from the first place.
		return nil
	case !p.asJSON && len(p.pending) > 0:
		if _, err := p.request.Out.Write(p.pending); err != nil {
			return err
		}
		p.pending = p.pending[:0]
	}
	p.resume = []string{"run", p.id, "--resume", "--place=" + place}
	if p.asJSON {
		p.resume = append(p.resume, "--json")
	}
	return p.request.resumeWith(p.resume...)
}

// warn may be called at any time. A client shows nothing until it is told again how to resume.
func (p *runPrinter) warn(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.request.Warnf("%s", text)
	if p.resume != nil {
		_ = p.request.resumeWith(p.resume...) // The next output will find that the link has failed.
	}
}

// printReport takes nil for a time-out.
func (p *runPrinter) printReport(result *sessions.RunResult) error {
	output := p.pending[max(0, len(p.pending)-maxReportedOutput):]
	report := runReport{TimedOut: result == nil, Truncated: int64(len(output)) < p.written}
	for report.Truncated && len(output) > 0 && !utf8.RuneStart(output[0]) {
		output = output[1:]
	}
	if report.Output = string(output); result != nil {
		report.ExitCode, report.Truncated = &result.Status, report.Truncated || result.Lost > 0
	}
	return p.request.printJSON(report)
}
