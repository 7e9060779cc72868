package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

const repository = "../.."

var (
	codeBlock = regexp.MustCompile("(?s)```.*?```")
	codeSpan  = regexp.MustCompile("`[^`]+`")
)

// readManual returns the text of each page, by its path.
func readManual(t *testing.T) map[string]string {
	paths, _ := filepath.Glob(repository + "/docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, repository+"/README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link, heading, dropped := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.+)`), regexp.MustCompile(`[^\w -]`)
	pages := readManual(t)
	hasAnchor := func(page, anchor string) bool {
		return slices.ContainsFunc(heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1), func(found []string) bool {
			return strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-") == anchor
		})
	}
	for path, page := range pages {
		for _, found := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
			target, anchor := path, found[2]
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(path), found[1])
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !hasAnchor(pages[target], anchor) {
				t.Errorf("%s has a link that leads nowhere: %s", path, found[0])
			}
		}
		if name := filepath.Base(path); name != "README.md" && !strings.Contains(pages[repository+"/README.md"], "(docs/"+name+")") {
			t.Errorf("the README does not lead to %s", path)
		}
	}
}

// allFlags gives the flags of each verb and command, with their dashes.
func allFlags(t *testing.T) map[string][]string {
	parser, err := newParser(new(commands))
	if err != nil {
		t.Fatal(err)
	}
	nodes, err := grammars(parser.Model)
	if err != nil {
		t.Fatal(err)
	}
	flags := map[string][]string{"relay": nil}
	for _, node := range nodes {
		for _, flag := range slices.Concat(node.Flags, parser.Model.Flags) {
			flags[node.Name] = append(flags[node.Name], "--"+flag.Name)
		}
	}
	return flags
}

func TestTheManualNamesOnlyVerbsAndFlagsThatExist(t *testing.T) {
	flags := allFlags(t)
	// A flag that stands alone may be any verb's, or one of these of other programs.
	anyFlag := strings.Fields("--norc --rcfile --posix --no-daemon --jetstream")
	for _, some := range flags {
		anyFlag = append(anyFlag, some...)
	}
	command := regexp.MustCompile(`(?m)(?:^|[$(] ?|=\S+ |run: )panemux (?:--url \S+ )?([a-z][a-z-]*)( [^\n#|;)]*)?`)
	flag := regexp.MustCompile(`(?:^|[ \[])(--[a-z][a-z0-9-]*)`)
	for path, page := range readManual(t) {
		check := func(text string, known []string) {
			ours, _, _ := strings.Cut(text, " -- ")
			for _, found := range flag.FindAllStringSubmatch(ours, -1) {
				if !slices.Contains(known, found[1]) {
					t.Errorf("%s: there is no %s, in %q", path, found[1], text)
				}
			}
		}
		code := codeBlock.FindAllString(strings.ReplaceAll(page, "\\\n", ""), -1)
		for _, span := range codeSpan.FindAllString(codeBlock.ReplaceAllString(page, ""), -1) {
			span = strings.Trim(span, "`")
			if first, _, _ := strings.Cut(span, " "); flags[first] != nil {
				check(span, flags[first])
			} else if strings.HasPrefix(first, "--") {
				check(span, anyFlag)
			}
			code = append(code, span)
		}
		for _, found := range command.FindAllStringSubmatch(strings.Join(code, "\n"), -1) {
			if known, exists := flags[found[1]]; exists {
				check(found[2], known)
			} else {
				t.Errorf("%s: there is no verb %s, in %q", path, found[1], found[0])
			}
		}
	}
}

func TestEachSettingHasTheVariableOfItsName(t *testing.T) {
	parser, err := newParser(new(commands))
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range parser.Model.Children {
		for _, flag := range command.Flags {
			if want := "PANEMUX_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_")); len(flag.Envs) > 0 && flag.Envs[0] != want {
				t.Errorf("%s --%s has the variable %s", command.Name, flag.Name, flag.Envs[0])
			}
		}
	}
}

func TestTheManPageKeepsHelpAsText(t *testing.T) {
	parser, err := newParser(new(commands))
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	parser.Stdout = &page
	if err := (manCommand{}).Run(&kong.Context{Kong: parser}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"\n" + `.SS "read\-file <path>"` + "\n", "\n" + `\fB\-d, \-\-detach\fR` + "\n", `Ctrl\-\e then d`,
		"\n" + `\fB\-\-history\-lines\fR=\fI10000\fR` + "\n", `Variable: PANEMUX_HISTORY_LINES.`,
	} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if got := roffText(".so /etc/passwd\n'br"); got != `\&.so /etc/passwd \(aqbr` {
		t.Errorf("requests were written as %q", got)
	}
}
