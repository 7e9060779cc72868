package status_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panemux/panemux/internal/status"
)

// Each file testdata/AGENT/SCENE-SIZE.txt is a title, and then a screen of the real program. docs/agents.md has the versions.
// In these scenes nothing is asked. In "quoted" its answer holds a copy of its own request for permission.
var calmScenes = map[string]status.Status{
	"idle": status.Idle, "working": status.Working, "answered": status.Working, "silent": status.Working,
	"refused": status.Idle, "finished": status.Idle, "quoted": status.Idle, "menu": status.Idle,
}

const colour = "Which colour should the button be?"

// questions has the scenes in which an agent waits, and what it asks.
var questions = map[string]string{
	"codex/trust":    "Trust this folder?",
	"codex/upgrade":  "Try new model",
	"codex/hooks":    "Hooks need review",
	"codex/shell":    "Would you like to run the following command? $ touch made.txt",
	"codex/long":     "Would you like to run the following command? $ echo line 1",
	"codex/edit":     "Would you like to make the following edits? /src/demo/notes.txt",
	"codex/question": colour,
	"codex/plan":     "Implement this plan?",

	"gemini/trust":    "Do you trust the files in this folder?",
	"gemini/login":    "How would you like to authenticate for this project?",
	"gemini/shell":    "Shell touch made.txt Allow execution of [Shell]?",
	"gemini/edit":     "Edit notes.txt: hello => goodbye Apply this change?",
	"gemini/long":     "WriteFile Writing to long.sh Apply this change?",
	"gemini/question": colour,

	"opencode/shell":    "Permission required $ touch made.txt",
	"opencode/long":     "Permission required $ echo line 1",
	"opencode/edit":     "Permission required → Edit notes.txt",
	"opencode/always":   "Always allow",
	"opencode/question": colour,
	"opencode/multiple": "Which sizes? (select all that apply)",
	"opencode/review":   "Review",

	"claude/theme":    "Choose the text style",
	"claude/trust":    "Trust this folder?",
	"claude/offer":    "Make auto mode your default permission mode?",
	"claude/shell":    "Bash command touch made.txt Do you want to proceed?",
	"claude/long":     "Do you want to proceed?",
	"claude/edit":     "Do you want to make this edit to notes.txt?",
	"claude/fetch":    "Do you want to allow Claude to fetch this content?",
	"claude/plan":     "Would you like to proceed?",
	"claude/question": colour,
	"claude/multiple": "Which sizes?",
	"claude/review":   "Colour: Red Size: Big",
}

func builtInRules(t *testing.T) *status.Rules {
	rules, problems := status.Load("")
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return rules
}

func TestScreensOfRealAgents(t *testing.T) {
	rules := builtInRules(t)
	paths, _ := filepath.Glob("testdata/*/*-*x*.txt")
	if len(paths) < len(questions) {
		t.Fatalf("there are only %d screens", len(paths))
	}
	for _, path := range paths {
		t.Run(strings.TrimPrefix(path, "testdata/"), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			title, screen, _ := strings.Cut(string(text), "\n")
			agent := filepath.Base(filepath.Dir(path))
			scene, _, _ := strings.Cut(filepath.Base(path), "-")
			want, question := calmScenes[scene], questions[agent+"/"+scene]
			if question != "" {
				want = status.Waiting
			}
			for where, seen := range map[string]status.Observation{
				"here":          {Title: title, Programs: []string{"node", agent}},
				"beyond ssh":    {Title: title, Programs: []string{"ssh"}, Relayed: true},
				"with no title": {Programs: []string{agent}},
			} {
				if scene == "silent" && seen.Title == "" {
					continue // Gemini then shows no sign of work.
				}
				seen.Screen, seen.Quiet = screen, status.Lull
				// A menu that a person has opened is left to the rules for any program.
				if got := rules.Judge(&seen); got.Status != want || got.Question != question || !got.Ruled && scene != "menu" {
					t.Errorf("%s: got %+v, want %s %q", where, got, want, question)
				}
			}

			killed := status.Observation{Title: title, Screen: screen + "\nKilled\nhost$", Programs: []string{"ssh"}, Relayed: true}
			if got := rules.Judge(&killed); got.Ruled {
				t.Errorf("what a dead agent left beyond ssh gives %+v", got)
			}
		})
	}
}

// These screens follow aider's source. They are not from the program.
func TestScreensLikeAiders(t *testing.T) {
	rules := builtInRules(t)
	for _, c := range []struct {
		screen   string
		want     status.Status // empty if no rule should match
		question string
	}{
		{"notes.txt\n>", status.Idle, ""},
		{"architect multi>", status.Idle, ""},
		{"> Tidy up\n    ░█     Waiting for gpt-4o", status.Working, ""},
		{"touch made.txt\nRun shell command? (Y)es/(N)o/(D)on't ask again [Yes]:", status.Waiting, "Run shell command?"},
		{"Add file to the chat? (Y)es/(N)o/(A)ll/(S)kip\n all/(D)on't ask again [Y\nes]:", status.Waiting, "Add file to the chat?"},
		{"Create new file? (Y)es/(N)o [Yes]: y", "", ""},
		{"Create new file? (Y)es/(N)o [Yes]:\nApplied edit to notes.txt", "", ""},
		{"It asked:\nCreate new file? (Y)es/(N)o [Yes]:\n>", status.Idle, ""},
	} {
		got := rules.Judge(&status.Observation{Screen: c.screen, Programs: []string{"python3", "aider"}})
		if got.Ruled != (c.want != "") || got.Ruled && got.Status != c.want || got.Question != c.question {
			t.Errorf("%q: got %+v, want %s %q", c.screen, got, c.want, c.question)
		}
	}
}
