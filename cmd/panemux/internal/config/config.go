// Package config reads the configuration file, whose keys are the flags of serve, and remembers the line of each.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

const (
	maxSize   = 1 << 20
	keysTable = "keys"
)

// A File is a configuration. The zero value sets nothing.
type File struct {
	Path string
	Keys []Binding // in the file's order

	settings []*setting
}

// A Binding is one entry of the [keys] table.
type Binding struct {
	Key, Command string
	Line         int
}

type setting struct {
	key     string
	value   any
	line    int
	applied bool // no flag or variable has overruled it
}

// DefaultPath is empty for an account that has no home.
func DefaultPath() string {
	base := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		base = filepath.Join(home, ".config")
	}
	return filepath.Join(base, "panemux", "config.toml")
}

// Read reads the file at path.
func Read(path string) (*File, error) {
	text, err := readAtMost(path, maxSize+1)
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	if len(text) > maxSize {
		return nil, fmt.Errorf("%s is over %d MiB, which no configuration is", path, maxSize>>20)
	}
	f := &File{Path: path}
	return f, f.parse(bytes.TrimPrefix(text, []byte("\ufeff")))
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// At puts the file's name and a line before err.
func (f *File) At(line int, err error) error { return fmt.Errorf("%s:%d: %w", f.Path, line, err) }

func (f *File) parse(text []byte) error {
	if bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")) {
		return f.At(1, errors.New("the file is in UTF-16; save it as UTF-8"))
	}
	var values map[string]any
	if err := toml.Unmarshal(text, &values); err != nil {
		return f.syntaxError(text, err)
	}
	bindings, isTable := values[keysTable].(map[string]any)
	for _, p := range places(text) {
		switch key := p.path[0]; {
		case key != keysTable:
			if !slices.ContainsFunc(f.settings, func(s *setting) bool { return s.key == key }) {
				f.settings = append(f.settings, &setting{key: key, value: values[key], line: p.line})
			}
		case !isTable:
			return f.At(p.line, errors.New("keys is a table, which starts with the line [keys]"))
		case len(p.path) > 1:
			command, ok := bindings[p.path[1]].(string)
			if !ok {
				return f.At(p.line, fmt.Errorf("in [keys], %.40q takes a command's name in quotes; other settings go above [keys]", p.path[1]))
			}
			f.Keys = append(f.Keys, Binding{Key: p.path[1], Command: command, Line: p.line})
		}
	}
	return nil
}

// syntaxError quotes the line, since the library's words do not name its key.
func (f *File) syntaxError(text []byte, err error) error {
	malformed, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	row, _ := malformed.Position()
	line := strings.TrimSpace(strings.Split(string(text), "\n")[row-1])
	hint := ""
	if _, value, _ := strings.Cut(line, "="); strings.Contains(value, `\"`) {
		hint = `; a backslash goes in single quotes, as in 'C-\'`
	} else if value != "" && !strings.ContainsAny(value, `"'`) {
		hint = "; text goes in quotes"
	}
	return f.At(row, fmt.Errorf("%s, in %#.80q%s", strings.TrimPrefix(err.Error(), "toml: "), line, hint))
}

// A place is where a key or a table is written.
type place struct {
	path []string // with the tables that hold it
	line int
}

// places lists the keys of a valid document. The library's decoder forgets their lines.
func places(text []byte) (found []place) {
	var parser unstable.Parser
	var visit func(node *unstable.Node, table []string) []string
	line, counted := 1, uint32(0)
	visit = func(node *unstable.Node, table []string) []string {
		path := slices.Clone(table)
		for parts := node.Key(); parts.Next(); {
			part := parts.Node()
			path = append(path, string(part.Data))
			line, counted = line+bytes.Count(text[counted:part.Raw.Offset], []byte("\n")), part.Raw.Offset
		}
		found = append(found, place{path, line})
		if node.Kind == unstable.KeyValue && node.Value().Kind == unstable.InlineTable {
			for entries := node.Value().Children(); entries.Next(); {
				visit(entries.Node(), path)
			}
		}
		return path
	}
	var table []string
	for parser.Reset(text); parser.NextExpression(); {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			visit(node, table)
		} else {
			table = visit(node, nil)
		}
	}
	return found
}
