package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// maxValues bounds a list, which the verbs' parser reads in quadratic time.
const maxValues = 4096

// arguments are the values that a call gives to a tool's properties, as the words of a command line.
type arguments struct {
	tool   *tool
	values map[string][]string
}

func (t *tool) parse(raw json.RawMessage) (arguments, error) {
	var given map[string]any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if len(raw) > 0 && decoder.Decode(&given) != nil {
		return arguments{}, fmt.Errorf("the arguments of %s must be an object", t.verb)
	}
	args := arguments{t, map[string][]string{}}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		i := slices.IndexFunc(t.properties, func(p property) bool { return name == p.name || name != "" && name == p.spelling })
		if i < 0 {
			return args, fmt.Errorf("%s has no property %.40q; it has %s", t.verb, name, t.propertyNames())
		}
		words, err := t.properties[i].words(given[name])
		if err != nil {
			return args, fmt.Errorf("%s: %w", t.verb, err)
		}
		args.values[t.properties[i].name] = words
	}
	for _, p := range t.properties {
		switch {
		case args.has(p.name):
		case p.required:
			return args, fmt.Errorf("%s needs %s", t.verb, p.name)
		case p.fallback != "":
			args.values[p.name] = []string{p.fallback}
		}
	}
	if args.number(skipProperty.name, 0) < 0 {
		return args, fmt.Errorf("%s: skip must not be negative", t.verb)
	}
	return args, nil
}

func (t *tool) propertyNames() string {
	names := make([]string, len(t.properties))
	for i, p := range t.properties {
		names[i] = p.name
	}
	return strings.Join(names, ", ")
}

// words checks a value's type. Models send null, false and "" for flags that they mean to leave out.
func (p property) words(value any) ([]string, error) {
	list, isList := value.([]any)
	switch {
	case value == nil, value == "" && !p.positional, value == false && p.kind == typeBoolean:
		return nil, nil
	case !isList || !p.repeats:
		list = []any{value}
	case len(list) > maxValues:
		return nil, fmt.Errorf("%s has over %d values", p.name, maxValues)
	}
	words := make([]string, len(list))
	for i, one := range list {
		if words[i] = fmt.Sprint(one); !p.takes(one) {
			return nil, fmt.Errorf("%s must be of type %s, which %.40s is not", p.name, p.kind, words[i])
		}
	}
	return words, nil
}

func (p property) takes(value any) bool {
	switch value := value.(type) {
	case bool:
		return p.kind == typeBoolean
	case string:
		return p.kind == typeString
	case json.Number: // As a string it may be an id of digits, or a time-out of 0.
		_, err := value.Int64()
		return p.kind == typeString || p.kind == typeInteger && err == nil
	}
	return false
}

func (a arguments) has(name string) bool { return len(a.values[name]) > 0 }

// number returns an integer property, or otherwise if it was not given.
func (a arguments) number(name string, otherwise int64) int64 {
	if !a.has(name) {
		return otherwise
	}
	n, _ := strconv.ParseInt(a.values[name][0], 10, 64) // parse has checked it.
	return n
}

// with returns a copy in which an integer property has another value.
func (a arguments) with(name string, n int64) arguments {
	a.values = maps.Clone(a.values)
	a.values[name] = []string{strconv.FormatInt(n, 10)}
	return a
}

// line is the verb's arguments. Each value is joined to its flag, or comes after "--", so none can be taken for a flag.
func (a arguments) line(moreFlags ...string) []string {
	flags, positional := []string{a.tool.verb}, []string{"--"}
	for _, name := range slices.Concat(a.tool.always, moreFlags) {
		flags = append(flags, "--"+name)
	}
	for _, p := range a.tool.properties {
		for _, word := range a.values[p.name] {
			if p.positional {
				positional = append(positional, word)
			} else if p.spelling != "" {
				flags = append(flags, "--"+p.spelling+"="+word)
			}
		}
	}
	return append(flags, positional...)
}
