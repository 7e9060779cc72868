package sshd

import (
	"slices"
	"strings"
	"testing"
)

func TestVerbLines(t *testing.T) {
	for line, want := range map[string][]string{
		"list":                                {"list"},
		"  panemux\tlist --json;\n":           {"list", "--json"},
		`'panemux' "list"`:                    {"list"},
		`send a 'x | y' "b \"c\" \n" d\ e`:    {"send", "a", "x | y", `b "c" \n`, "d e"},
		`send a '' é $'\t\x03' 'a\n$b'`:       {"send", "a", "", "é", "\t\x03", `a\n$b`},
		"send a ls * ~ {a,b} [c]":             {"send", "a", "ls", "*", "~", "{a,b}", "[c]"},
		`send a -- echo $HOME "${x:-y} z"`:    {"send", "a", "--", "echo", "$HOME", "${x:-y} z"},
		"send a -- echo $(id -u) `id` $((1))": {"send", "a", "--", "echo", "$(id -u)", "`id`", "$((1))"},
		"send a -- 'one\ntwo' \\\n three":     {"send", "a", "--", "one\ntwo", "three"},
	} {
		if got := must(verbArgs(line))(t); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", line, got, want)
		}
	}
}

func TestShellLines(t *testing.T) {
	for _, line := range []string{
		"", "ls", "listing", "./list", "echo list", "echo it's", "panemux", "panemux --version", "panemux serve", "A=b list",
		"list | wc", "list >file", "list &", "list && ls", "list ; ls", "list\nls", "panemux\nlist", "(list)", "list () { :; }",
		`"list 'x" y`,
	} {
		if got := must(verbArgs(line))(t); got != nil {
			t.Errorf("%q is taken for the verb %q", line, got)
		}
	}
}

func TestBadVerbLines(t *testing.T) {
	for line, want := range map[string]string{
		"send a it's": "closing quote",
		"send a f(x)": "cannot read the send command",
		"send a " + strings.Repeat("x", maxVerbLine):       "standard input",
		"send a " + strings.Repeat("$(", maxVerbLine/2-10): "cannot read the send command",
	} {
		_, err := verbArgs(line)
		expectIn(t, err, want)
	}
}
