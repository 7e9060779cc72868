package main

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/panemux/panemux/cmd/panemux/internal/config"
)

// configured parses `serve args` with text as the default configuration file.
func configured(t *testing.T, text string, args ...string) (*serveCommand, *config.File, error) {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	path := config.DefaultPath()
	if err := errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	var c commands
	parser, err := newParser(&c)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := parser.Parse(append([]string{"serve"}, args...))
	if err != nil {
		t.Fatal(err)
	}
	file, err := c.Serve.configure(parsed)
	return &c.Serve, file, err
}

func TestAFlagBeatsAVariableWhichBeatsTheFile(t *testing.T) {
	t.Setenv("PANEMUX_SSH", "variable")
	t.Setenv("PANEMUX_HTTP", "variable")
	t.Setenv("PANEMUX_READ_ONLY", "false")
	c, _, err := configured(t, "ssh = 'file'\nhttp = 'file'\nprefix = 'file'\nread-only = true\nno-auth = true", "--ssh=flag", "--no-auth=false")
	if err != nil || c.SSH != "flag" || c.HTTP != "variable" || c.Prefix != "file" || c.ReadOnly || c.NoAuth || c.LogFormat != "text" {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestAFileFromWindowsReadsAsAnyOther(t *testing.T) {
	c, file, err := configured(t, "\ufeff"+strings.ReplaceAll(`# mine
  log-level = "debug"   # for now

sandbox = true
history-lines = 50_000
sandbox-memory = 64
allow-host = "a,b"
sandbox-hide = [
  "x,y",
  "/z",
]
[keys]
v = "split-right"

"C-h" = 'left'
`, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	got := []any{c.LogLevel, c.Sandbox, c.HistoryLines, c.SandboxMemory, c.AllowHost, c.SandboxHide, file.Keys}
	want := []any{
		slog.LevelDebug, true, 50000, sandboxLimit(64),
		[]string{"a", "b"},
		[]string{filepath.Join(filepath.Dir(file.Path), "x,y"), "/z"},
		[]config.Binding{{Key: "v", Command: "split-right", Line: 13}, {Key: "C-h", Command: "left", Line: 15}},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestAMistakeInTheFileNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nprefx = 'C-b'":                `:2: unknown key "prefx"; the nearest is "prefix"`,
		"history_lines = 5":              `:1: unknown key "history_lines"; the nearest is "history-lines"`,
		"\n\n[kyes]\nv = 'x'":            `:3: unknown key "kyes"; the nearest is "keys"`,
		"state-dir = '/x'":               `:1: --state-dir cannot be set in this file`,
		"daemon = true":                  `:1: --daemon cannot be set in this file`,
		"\nmax-sessions = 'many'":        `:2: max-sessions: expected a valid`,
		"max-sessions = 1.5":             `:1: max-sessions: the value must be text in quotes, or a whole number`,
		"ssh = false":                    `:1: ssh: the value must be text`,
		"ssh = ['a', 'b']":               `:1: ssh: the value must be text`,
		"[ssh]\nport = 1":                `:1: ssh: the value must be text`,
		"sandbox = 'perhaps'":            `:1: sandbox: bool value must be`,
		"workspace = 3":                  `:1: workspace: the value must be a path`,
		"log-format = 'xml'":             `:1: log-format: "xml" is not one of text, json`,
		"ssh = 'a'\r\n\r\nssh = 'b'\r\n": `:3: key ssh is already defined`,
		"\nprefix = C-b":                 "in `prefix = C-b`; text goes in quotes",
		`prefix = "C-\"`:                 `a backslash goes in single quotes`,
		"allow-host = [\n":               `config.toml:`,
		"keys = 3":                       `:1: keys is a table`,
		"keys = {a = 'b', c = 1}":        `:1: in [keys], "c" takes a command's name`,
		"[keys]\nprefix = 'C-b'":         `:2: prefix is a setting, and goes above [keys]`,
		"\xff\xfes\x00":                  `:1: the file is in UTF-16`,
		strings.Repeat("#", 1<<20+1):     ` is over 1 MiB`,
	} {
		if _, _, err := configured(t, text); err == nil || !strings.HasPrefix(err.Error(), config.DefaultPath()) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v, want %s", text, err, want)
		}
	}
}
