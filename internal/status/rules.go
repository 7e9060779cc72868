package status

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const (
	ruleSuffix  = ".toml"
	maxRuleFile = 256 << 10
	maxRuleSets = 256
	defaultRows = 12
)

//go:embed rules/*.toml
var builtIn embed.FS

// Rules tell a program's status from its title and the last rows of its screen.
type Rules struct{ sets []*ruleSet }

// A ruleSet is one file. docs/status.md describes it.
type ruleSet struct {
	Programs []string `toml:"programs"`
	Remote   bool     `toml:"remote"`
	Rules    []rule   `toml:"rule"`
}

type rule struct {
	Status ruleStatus `toml:"status"`
	Rows   uint8      `toml:"rows"`
	Screen pattern    `toml:"screen"`
	Title  pattern    `toml:"title"`
	Unless pattern    `toml:"unless"`
}

// These are structs so that the decoder has them read themselves, and names the line of a bad one.
type (
	ruleStatus struct{ Status }
	pattern    struct{ re *regexp.Regexp }
)

func (s *ruleStatus) UnmarshalText(text []byte) (err error) {
	s.Status, err = Parse(string(text))
	return err
}

func (p *pattern) UnmarshalText(text []byte) (err error) {
	if _, err = regexp.Compile(string(text)); err == nil {
		p.re, err = regexp.Compile("(?m)" + strings.ReplaceAll(string(text), "\r\n", "\n"))
	}
	return err
}

// Load returns the rules in dir, which need not exist, before the built-in ones. A file replaces the
// built-in one of its name. One that is bad is left out, and has an error that names it and its line.
func Load(dir string) (r *Rules, problems []error) {
	own, problems := readSets(os.DirFS(dir), dir)
	embedded, _ := fs.Sub(builtIn, "rules") // The name is valid.
	ours, faults := readSets(embedded, "rules")
	maps.DeleteFunc(ours, func(name string, _ *ruleSet) bool { return own[name] != nil })
	r = new(Rules)
	for _, sets := range []map[string]*ruleSet{own, ours} {
		for _, name := range slices.Sorted(maps.Keys(sets)) {
			r.sets = append(r.sets, sets[name])
		}
	}
	return r, append(problems, faults...)
}

func readSets(files fs.FS, dir string) (sets map[string]*ruleSet, problems []error) {
	if dir == "" {
		return nil, nil
	}
	entries, err := fs.ReadDir(files, ".")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		problems = append(problems, fmt.Errorf("cannot read the rules in %s: %w", dir, err))
	}
	sets = map[string]*ruleSet{}
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasSuffix(name, ruleSuffix) || strings.HasPrefix(name, ".") { // Editors leave such files.
			continue
		}
		if len(sets) == maxRuleSets {
			return sets, append(problems, fmt.Errorf("%s has over %d rule files; %s and those after it are left out", dir, maxRuleSets, name))
		}
		set, line, err := readSet(files, name)
		if err != nil {
			problems = append(problems, fmt.Errorf("%s:%d: %w", filepath.Join(dir, name), line, err))
			continue
		}
		sets[name] = set
	}
	return sets, problems
}

var ruleHeading = regexp.MustCompile(`(?m)^[ \t]*\[\[\s*rule\s*\]\]`)

func readSet(files fs.FS, name string) (set *ruleSet, line int, err error) {
	if info, err := fs.Stat(files, name); err != nil || !info.Mode().IsRegular() {
		return nil, 1, cmp.Or(err, errors.New("it is not a regular file"))
	}
	file, err := files.Open(name)
	if err != nil {
		return nil, 1, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxRuleFile+1))
	if err != nil || len(text) > maxRuleFile {
		return nil, 1, cmp.Or(err, fmt.Errorf("a rule file may have %d KiB", maxRuleFile>>10))
	}
	text, set = bytes.TrimPrefix(text, []byte("\ufeff")), new(ruleSet)
	if err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(set); err != nil {
		line, err = locate(err)
		return nil, line, err
	}
	if len(set.Programs) == 0 {
		set.Programs = []string{strings.TrimSuffix(name, ruleSuffix)}
	}
	headings := ruleHeading.FindAllIndex(text, -1)
	for i, rule := range set.Rules {
		if line = 1; i < len(headings) {
			line += bytes.Count(text[:headings[i][0]], []byte{'\n'})
		}
		if rule.Status.Status == "" || rule.Screen.re == nil && rule.Title.re == nil {
			return nil, line, errors.New("a rule needs a status, and a screen or a title")
		}
	}
	return set, 0, nil
}

func locate(err error) (line int, cause error) {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ = unknown.Errors[0].Position()
		return line, fmt.Errorf("%.40q is no key: a file has programs, remote and [[rule]], and a rule has status, screen, title, unless and rows",
			strings.Join(unknown.Errors[0].Key(), "."))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = malformed.Position()
	}
	return max(line, 1), errors.New(strings.TrimPrefix(err.Error(), "toml: "))
}

// Cover reports whether any rule could apply to o, whose screen they would then need while its output goes on.
func (r *Rules) Cover(o *Observation) bool { return len(r.setsFor(o)) > 0 }

// setsFor puts those of the foreground process before those of its descendants.
func (r *Rules) setsFor(o *Observation) (sets []*ruleSet) {
	for _, program := range o.Programs {
		for _, set := range r.sets {
			if (slices.Contains(set.Programs, program) || set.Remote && o.Relayed) && !slices.Contains(sets, set) {
				sets = append(sets, set)
			}
		}
	}
	return sets
}

func (r *Rules) apply(o *Observation) (Verdict, bool) {
	for _, set := range r.setsFor(o) {
		for _, rule := range set.Rules {
			if message, ok := rule.match(o); ok {
				v := Verdict{Status: rule.Status.Status, Ruled: true}
				if v.Status == Waiting {
					v.Question, v.Asking = message, message
				}
				return v, true
			}
		}
	}
	return Verdict{}, false
}

// match returns the text of the group called message, or else all that the screen's pattern matched.
func (r *rule) match(o *Observation) (message string, ok bool) {
	rows := slices.DeleteFunc(strings.Split(o.Screen, "\n"), func(row string) bool { return strings.TrimSpace(row) == "" })
	screen := strings.Join(rows[max(len(rows)-cmp.Or(int(r.Rows), defaultRows), 0):], "\n")
	if r.Unless.re != nil && r.Unless.re.MatchString(screen) {
		return "", false
	}
	var named, whole string
	for _, test := range []struct {
		*regexp.Regexp
		text string
	}{{r.Title.re, o.Title}, {r.Screen.re, screen}} {
		if test.Regexp == nil {
			continue
		}
		groups := test.FindStringSubmatch(test.text)
		if groups == nil {
			return "", false
		}
		whole = groups[0]
		var parts []string
		for i, name := range test.SubexpNames() {
			if name == "message" {
				parts = append(parts, groups[i])
			}
		}
		named = cmp.Or(strings.TrimSpace(strings.Join(parts, " ")), named)
	}
	return strings.Join(strings.FieldsFunc(cmp.Or(named, whole), isBlankOrBorder), " "), true
}

func isBlankOrBorder(r rune) bool { return r == ' ' || r == '\n' || '─' <= r && r <= '▟' }
