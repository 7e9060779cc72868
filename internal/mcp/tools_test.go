package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/panemux/panemux/internal/service/servicetest"
	"github.com/panemux/panemux/internal/verbs"
)

func TestToolsFollowTheGrammar(t *testing.T) {
	all, err := tools()
	check(t, err)
	for name, tool := range all {
		described, _ := json.Marshal(tool.definition)
		if strings.Contains(string(described), "--") || strings.Contains(string(described), "standard input") {
			t.Errorf("%s speaks of a command line: %s", name, described)
		}
		for _, p := range tool.properties {
			if p.positional && !slices.Contains([]string{"id", "command", "text", "pattern", "argv", "path"}, p.name) {
				t.Errorf("%s has the positional property %s", name, p.name)
			}
			if slices.Contains([]string{"follow", "json", "detach", "prefix"}, p.name) {
				t.Errorf("%s has the property %s", name, p.name)
			}
		}
	}
	for key, want := range map[string]string{
		"new argv": "array", "new if_missing": "boolean", "run command": "string", "run timeout": "string", "await idle": "string",
		"send key": "array", "logs tail": "integer", "logs since": "integer", "close id": "string",
	} {
		verb, name, _ := strings.Cut(key, " ")
		properties := all[verb].definition.InputSchema.(props)["properties"].(props)
		if got := properties[name].(props)["type"]; got != want {
			t.Errorf("%s is of type %v, want %s", key, got, want)
		}
	}
}

func TestValuesAreNeverFlags(t *testing.T) {
	a, shell := withShell(t)
	words := []string{"--help", "-h", "--", "-", "", "--json", "a,b", "--name=x"}
	id := a.do("new", props{"argv": append([]string{"printf", "<%s>"}, words...), "env": []string{"A=b,c"}}).ID
	a.do("await", props{"id": id, "exit": true})
	if got, want := a.do("logs", props{"id": id}).Output, "<"+strings.Join(words, "><")+">\n"; got != want {
		t.Errorf("the program was given %q, want %q", got, want)
	}
	if got := a.do("search", props{"pattern": "--help"}); len(got.Matches) != 1 {
		t.Errorf("a search for --help gave %+v", got)
	}
	if got := a.do("send", props{"id": shell, "text": "--help", "await": "--help"}); !strings.Contains(got.Output, "--help") {
		t.Errorf("typing --help gave %+v", got)
	}
	a.refuse("close", props{"id": "--exited"}, "no such session")
	if got := a.do("list", nil); got.Total != 2 {
		t.Errorf("the list is %+v", got)
	}
}

func TestBadArguments(t *testing.T) {
	a, id := withShell(t)
	a.refuse("run", props{"command": id}, "run needs id")
	a.refuse("run", []int{1}, "must be an object")
	a.refuse("logs", props{"id": id, "follow": true}, `no property "follow"; it has id, tail`)
	a.refuse("logs", props{"id": id, "tail": 1.5}, "tail must be of type integer")
	a.refuse("logs", props{"id": []string{id, id}}, "id must be of type string")
	a.refuse("new", props{"detach": false}, `no property "detach"`)
	a.refuse("new", props{"argv": make([]string, maxValues+1)}, "over 4096 values")
	a.refuse("run", props{"id": id, "command": "true", "timeout": 5}, "such as 90s")
	a.refuse("await", props{"id": id, "for": "("}, "missing closing )")
	a.refuse("search", props{"pattern": ".", "context": 51}, "at most 50 lines")
	a.refuse("list", props{"skip": -1}, "must not be negative")
	// Some models fill in every property.
	a.do("await", props{"id": id, "for": ".", "idle": "", "exit": false, "since": nil})
}

func TestAProgramsStatusIsNoFailure(t *testing.T) {
	a, id := withShell(t)
	for _, status := range []int{0, 3, verbs.StatusTimeout, verbs.StatusFailure} {
		got := a.do("run", props{"id": id, "command": fmt.Sprintf("echo 'the screen was:'; (exit %d)", status)})
		if got.TimedOut || got.ExitCode == nil || *got.ExitCode != status || got.Output != "the screen was:\n" {
			t.Errorf("status %d gave %+v", status, got)
		}
	}
	brief := a.do("new", props{"argv": []string{"echo", "brief"}}).ID
	for pattern, want := range map[string]bool{"brief": true, "never": false} {
		if got := a.do("await", props{"id": brief, "for": pattern, "exit": true}); got.Matched != want || got.ExitCode != nil {
			t.Errorf("awaiting %s or the exit gave %+v", pattern, got)
		}
	}
	if got := a.do("search", props{"pattern": "nowhere"}); got.Matches == nil || len(got.Matches) > 0 {
		t.Errorf("a search with no match gave %+v", got)
	}
}

func TestATimeOutLeavesTheCommandRunning(t *testing.T) {
	a, id := withShell(t)
	a.do("run", props{"id": id, "command": "true"})
	got := a.do("run", props{"id": id, "command": `printf 'Name%s ' '?'; read name; echo "hello $name"`, "timeout": "1s"})
	if !got.TimedOut || got.ExitCode != nil || !strings.Contains(got.Screen, "read name") {
		t.Fatalf("the time-out gave %+v", got)
	}
	a.do("await", props{"id": id, "for": `Name\?`})
	a.do("send", props{"id": id, "text": "Ann", "enter": true})
	if got := a.do("run", props{"id": id, "resume": true}); got.ExitCode == nil || !strings.HasSuffix(got.Output, "hello Ann\n") {
		t.Errorf("resuming gave %+v", got)
	}
}

// middle returns the arguments that a result's "more" names.
func middle(t *testing.T, got answer, rest props) props {
	t.Helper()
	for _, match := range regexp.MustCompile(`(\w+)=(-?\d+)`).FindAllStringSubmatch(got.More, -1) {
		rest[match[1]], _ = strconv.Atoi(match[2])
	}
	return rest
}

var omitted = regexp.MustCompile(`\[\.\.\. \d+ bytes left out \.\.\.\]\n`)

func numbers(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "%d é\n", i+1)
	}
	return text.String()
}

func TestLongOutputCanBeHadWhole(t *testing.T) {
	a, id := withShell(t)
	want := numbers(20000)
	ran := a.do("run", props{"id": id, "command": "seq 20000 | sed 's/$/ é/'"})
	if head, tail, _ := strings.Cut(omitted.ReplaceAllString(ran.Output, "|"), "\n|"); !ran.Truncated || len(head)+len(tail) < maxResultBytes-8 ||
		!strings.HasPrefix(want, head) || !strings.HasSuffix(want, tail) {
		t.Errorf("run gave %.100q ... %.100q", head, tail)
	}
	var whole func(props) string
	whole = func(arguments props) string {
		got := a.do("logs", arguments)
		if !got.Truncated {
			return got.Output
		}
		return omitted.ReplaceAllLiteralString(got.Output, whole(middle(t, got, props{"id": id})))
	}
	if got := whole(middle(t, ran, props{"id": id})); got != want {
		t.Errorf("following the advice gave %d bytes, want %d: %.200q", len(got), len(want), got)
	}
	first := a.do("logs", props{"id": id, "command": -1, "head": 15000})
	next := a.do("logs", middle(t, first, props{"id": id, "head": 1}))
	if !first.Truncated || next.Output == "" || !strings.HasPrefix(want, first.Output+next.Output) {
		t.Errorf("after %q came %q", last([]byte(first.Output), 20), next.Output)
	}

	found := a.do("search", props{"pattern": `^\d+ é$`, "id": id, "oldest_first": true})
	more := a.do("search", middle(t, found, props{"pattern": `^\d+ é$`, "id": id, "oldest-first": true}))
	if want := fmt.Sprintf("%d é", len(found.Matches)+1); !found.Truncated || more.Matches[0].Line != want {
		t.Errorf("the second page starts with %q, want %q", more.Matches[0].Line, want)
	}
}

func TestLongLinesAreBounded(t *testing.T) {
	a, id := withShell(t)
	a.do("run", props{"id": id, "command": `for i in $(seq 60); do printf '%09000d\n' $i; done`})
	if got := a.do("search", props{"pattern": "^0+30$", "context": 30}); len(got.Matches) != 1 || !strings.HasSuffix(got.Matches[0].Line, "030") {
		t.Errorf("a match among long lines is %+v", got)
	}
	if got := a.do("logs", props{"id": id, "command": -1, "head": 1}); !got.Truncated || !strings.HasSuffix(got.Output, "001\n") {
		t.Errorf("a long line is %+v", got)
	}
	if got := a.do("capture", props{"id": id, "history": true}); !got.Truncated || !strings.Contains(got.Text, "060\n") {
		t.Errorf("a long history ends %q", last([]byte(got.Text), 200))
	}
}

func TestLogsDoesNotReadTheMiddle(t *testing.T) {
	var printed atomic.Int64
	const lines = 1 << 30
	a := newAgent(t, runnerFunc(func(_ context.Context, call *verbs.Call) verbs.Exit {
		from := 0
		if slices.Contains(call.Args, fmt.Sprint("--tail=", maxTailLines)) {
			from = lines - maxTailLines
		}
		for i := from; i < lines; i++ {
			if _, err := fmt.Fprintf(call.Stdout, `{"line":"line %d","offset":%[1]d}`+"\n", i); err != nil {
				return verbs.ExitFor(err)
			}
			printed.Add(1)
		}
		return verbs.Exit{}
	}))
	got := a.do("logs", props{"id": "x"})
	if !strings.HasPrefix(got.Output, "line 0\n") || !strings.HasSuffix(got.Output, fmt.Sprintf("line %d\n", lines-1)) || printed.Load() > 10000 {
		t.Errorf("%d lines were read for %.50q", printed.Load(), got.Output)
	}
}

func TestALongListIsPaged(t *testing.T) {
	all := make([]props, 1000)
	for i := range all {
		all[i] = props{"id": strconv.Itoa(i), "title": strings.Repeat("x", i*10)}
	}
	a := newAgent(t, runnerFunc(func(_ context.Context, call *verbs.Call) verbs.Exit {
		return verbs.ExitFor(json.NewEncoder(call.Stdout).Encode(all))
	}))
	first := a.do("list", nil)
	rest := middle(t, first, props{})
	skip := rest["skip"].(int)
	if first.Total != len(all) || first.Sessions[skip-1].ID != strconv.Itoa(skip-1) || first.Sessions[len(first.Sessions)-1].ID != "999" {
		t.Errorf("the first page is %+v", first)
	}
	if got := a.do("list", rest).Sessions[0].ID; got != strconv.Itoa(skip) {
		t.Errorf("the page after %d sessions starts with %s", skip, got)
	}
}

func TestFiles(t *testing.T) {
	a := newAgent(t, &verbs.Service{Service: servicetest.New(t)})
	path, want := filepath.Join(t.TempDir(), "new", "-file"), "--help"+numbers(12000)
	a.do("write-file", props{"path": path, "text": ""})
	a.do("write-file", props{"path": path, "text": want, "append": true})
	var whole func(props) string
	whole = func(arguments props) string {
		got := a.do("read-file", arguments)
		if !got.Truncated {
			return got.Text
		}
		head, tail, _ := strings.Cut(omitted.ReplaceAllString(got.Text, "|"), "\n|")
		return head + whole(middle(t, got, props{"path": path})) + tail
	}
	if got := whole(props{"path": path}); got != want {
		t.Errorf("following the advice gave %d bytes, want %d", len(got), len(want))
	}
	check(t, os.Truncate(path, 1<<36))
	if got := a.do("read-file", props{"path": path, "until": 6}); got.Text != "--help" {
		t.Errorf("the start of a huge file is %+v", got)
	}
	check(t, os.WriteFile(path, []byte("a\xffb"), 0o600))
	if got := a.do("read-file", props{"path": path}); got.Text != "a\uFFFDb" || got.Warning == "" {
		t.Errorf("a binary file gave %+v", got)
	}
	a.refuse("read-file", props{"path": path + "x"}, "no such file")
	a.refuse("read-file", props{"path": filepath.Dir(path)}, "is a directory")
	a.refuse("read-file", props{"path": "/dev/zero"}, "not a regular file")
	a.refuse("read-file", props{"path": path, "since": 2, "until": 1}, "in order")
	a.refuse("write-file", props{"path": "~/x", "text": ""}, "~ is not expanded")
	a.refuse("write-file", props{"path": path}, "needs text")
}

func TestAClipKeepsWholeCharacters(t *testing.T) {
	text := strings.Repeat("aé€😀", 20)
	for limit := 16; limit < 40; limit += 2 {
		for size := 1; size < 50; size++ {
			c := clip{limit: limit}
			for piece := range slices.Chunk([]byte(text), size) {
				_, _ = c.Write(piece)
			}
			parts := strings.Split(c.String(), "\n")
			if !utf8.ValidString(c.String()) || !strings.HasPrefix(text, parts[0]) || !strings.HasSuffix(text, parts[2]) ||
				parts[1] != omission(int64(len(text)-len(parts[0])-len(parts[2]))) {
				t.Fatalf("pieces of %d in a clip of %d gave %q", size, limit, parts)
			}
		}
	}
}
