package mcp

import (
	"context"
	"io"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/panemux/panemux/internal/verbs"
	"github.com/panemux/panemux/keys"
)

// defaultTimeout is below the minute after which most clients give up on a call.
const defaultTimeout = "30s"

// A row says what a verb's grammar does not.
type row struct {
	verb string
	// needs decides who is shown the tool. The verb makes its own check.
	needs    keys.Action
	readOnly bool
	answer   func(context.Context, *conversation, arguments) (result, error)
	always   []string // flags that answer relies on; they are no properties
	without  []string // flags that make no sense for an agent
	paged    bool     // it has the property skip
	advice   string   // follows the verb's summary
	summary  string   // replaces the verb's, where that is untrue of the tool
}

var table = []row{
	{verb: "list", needs: keys.View, readOnly: true, answer: answerArray("sessions"), always: []string{"json"}, paged: true},
	{verb: "hosts", needs: keys.View, readOnly: true, answer: answerArray("hosts"), always: []string{"json"}, without: []string{"on"}, paged: true},
	{
		verb: "new", needs: keys.Create, answer: answerObject, always: []string{"detach", "json"}, without: []string{"prefix"},
		summary: "Start a session, and return its id.", advice: "Without argv it is a shell, ready for run.",
	},
	{
		verb: "run", needs: keys.Type, answer: answerRun, always: []string{"no-input"}, without: []string{"json", "input"},
		advice: "Returns exit_code and output. The directory and variables last. It has a terminal: if it asks something, answer with send.",
	},
	{
		verb: "send", needs: keys.Type, answer: answerSend,
		advice: "For prompts, REPLs and full-screen programs. The echo of the text is output too, so anchor await with ^ and $.",
	},
	{verb: "await", needs: keys.View, readOnly: true, answer: answerAwait, advice: "Patterns are RE2, with ^ and $ at each line."},
	{verb: "capture", needs: keys.View, readOnly: true, answer: answerCapture, always: []string{"json"}, without: []string{"before", "cols"}},
	{
		verb: "logs", needs: keys.View, readOnly: true, answer: answerLogs, always: []string{"json"}, without: []string{"follow", "text", "ansi"},
		summary: "Read a session's output, as the lines that a person saw.",
	},
	{verb: "search", needs: keys.View, readOnly: true, answer: answerSearch, always: []string{"json"}, paged: true},
	{verb: "commands", needs: keys.View, readOnly: true, answer: answerArray("commands"), always: []string{"json"}, paged: true},
	{verb: "notify", needs: keys.Manage, answer: answerDone},
	{verb: "close", needs: keys.Manage, answer: answerDone},
	{verb: "read-file", needs: keys.Files, readOnly: true, answer: answerReadFile, without: []string{"size"}},
	{verb: "write-file", needs: keys.Files, answer: answerDone},
}

// A tool is a row joined to its verb's grammar.
type tool struct {
	row
	properties []property
	definition *sdk.Tool
}

// tools returns them by name.
var tools = sync.OnceValues(func() (map[string]*tool, error) {
	all := map[string]*tool{}
	for _, r := range table {
		grammar, err := verbs.Grammar(r.verb, io.Discard)
		if err != nil {
			return nil, err
		}
		all[r.verb] = newTool(r, grammar.Model)
	}
	return all, nil
})
