package status

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/panemux/panemux/internal/vt"
)

// showing is a quiet session whose program has written output. Each trait is a word for what the system shows.
func showing(output, program, traits string) *Observation {
	screen := vt.New(60, 10, 0)
	screen.Write([]byte(strings.ReplaceAll(output, "\n", "\r\n")))
	has := func(trait string) bool { return strings.Contains(traits, trait) }
	o := &Observation{
		Activity: screen.Activity(), Title: screen.Title(), Screen: string(screen.AppendText(nil, false)), Cursor: screen.CursorLine(),
		AltScreen: screen.Modes().AltScreen, Quiet: time.Minute, Programs: strings.Fields(program),
		Shell: has("shell"), AtPrompt: has("prompt"), Relayed: has("relay"), Asleep: has("asleep") || has("reading"),
		LineMode: !has("raw"), Echo: !has("raw") && !has("secret"), Reading: has("reading"),
	}
	if has("noisy") {
		o.Quiet = 0
	}
	return o
}

func TestVerdicts(t *testing.T) {
	const running = "\x1b]133;C;cmdline_url=make\a"
	rules, _ := Load("")
	for _, c := range []struct{ output, program, traits, want string }{
		{"$ ", "bash", "shell prompt raw", "idle"},
		{"$ echo [y/N]", "bash", "shell prompt raw", "idle"},
		{running + "$ ", "bash", "shell prompt raw", "idle"},
		{running + "Sure? [y/N] ", "bash", "shell prompt raw", "waiting Sure? [y/N]"},
		{running + "Name: ", "bash", "shell prompt raw asleep", "waiting Name:"},
		{running + "nested$ git commit -m fix: ", "bash", "shell prompt raw asleep", "idle"},
		{"Compiling...", "cc1", "", "working"},
		{"Compiling... ", "cc1", "secret", "working"},
		{"Continue? [y/N] ", "sleep", "", "working"},
		{"Continue? [y/N] y\n", "tail", "asleep", "working"},
		{"Continue? [y/N] ", "apt", "reading noisy", "working"},
		{"Continue? [y/N] ", "apt", "reading", "waiting Continue? [y/N]"},
		{"Token\n", "login", "reading secret", "waiting Token"},
		{"Name: ", "bash", "shell reading", "waiting Name:"},
		{"Press Enter to go on\n", "setup", "reading", "waiting Press Enter to go on"},
		{"Downloading 45%", "fetch", "reading", "idle"},
		{"one\n", "cat", "reading", "idle"},
		{"sqlite> ", "sqlite3", "reading", "idle"},
		{">>> if x: ", "python3", "raw asleep", "idle"},
		{"Your name? ", "python3", "raw asleep", "waiting Your name?"},
		{"text\n:", "less", "raw reading", "idle"},
		{"\x1b[?1049hPassword: ", "vim", "raw asleep", "idle"},
		{"[sudo] password for ann: ", "ssh", "raw relay asleep", "waiting [sudo] password for ann:"},
		{"connect (yes/no/[fingerprint])? ", "ssh", "relay reading", "waiting connect (yes/no/[fingerprint])?"},
		{"far$ ", "ssh", "raw relay asleep", "idle"},
		{running, "ssh", "raw relay asleep", "working"},
		{"\x1b]9;4;3\a", "tool", "raw asleep", "working"},
	} {
		v := rules.Judge(showing(c.output, c.program, c.traits))
		if got := strings.TrimSpace(string(v.Status) + " " + v.Question); got != c.want {
			t.Errorf("%s (%s) at %q is %q, not %q", c.program, c.traits, c.output, got, c.want)
		}
	}
}

func loadOwn(t *testing.T, text string) (*Rules, []error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "deploy.toml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(dir)
}

func TestOwnRulesAsPeopleSaveThem(t *testing.T) {
	const clean = "# ours\n\n[[rule]]  \nstatus = \"waiting\"\nscreen = '''^(?P<message>Ship it\\?)\n> Yes'''\nunless = 'dry run'\nrows = 3\n"
	for _, text := range []string{clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n")} {
		rules, problems := loadOwn(t, text)
		if len(problems) > 0 {
			t.Fatal(problems)
		}
		for _, c := range []struct {
			output, program string
			want            Status
		}{
			{"Ship it?\n\n> Yes\n", "npx deploy", Waiting},
			{"Ship it?\n> Yes\n", "other", Idle},
			{"dry run\nShip it?\n> Yes\n", "deploy", Idle},
			{"Ship it?\n> Yes\nshipping\nshipped\n", "deploy", Idle},
		} {
			if v := rules.Judge(showing(c.output, c.program, "raw")); v.Status != c.want || c.want == Waiting && v.Question != "Ship it?" {
				t.Errorf("%s at %q: %+v", c.program, c.output, v)
			}
		}
	}
}

func TestABadRuleFileIsNamedWithItsLine(t *testing.T) {
	const good = "[[rule]]\nstatus = 'idle'\nscreen = 'x'\n"
	for text, want := range map[string]string{
		good + "title = '('\n":                 "deploy.toml:4: error parsing regexp: missing closing )",
		good + "[[rule]]\nstatus = 'busy'\n":   `deploy.toml:5: "busy" is not a status`,
		good + "\n[[rule]]\nstatus = 'idle'\n": "deploy.toml:5: a rule needs",
		good + "scren = 'x'\n":                 `deploy.toml:4: "rule.scren" is no key`,
		good + "rows = -1\n":                   "deploy.toml:4: ",
		"programs = [deploy]\n":                "deploy.toml:1: ",
	} {
		if _, problems := loadOwn(t, text); len(problems) != 1 || !strings.Contains(problems[0].Error(), want) {
			t.Errorf("%q: got %v, want %q", text, problems, want)
		}
	}
}
