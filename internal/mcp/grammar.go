package mcp

import (
	"cmp"
	"encoding"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// The JSON types of properties.
const (
	typeBoolean = "boolean"
	typeInteger = "integer"
	typeString  = "string"
)

// A property is a flag or a positional argument, as an agent sees it.
type property struct {
	name       string
	spelling   string // its name in the grammar; empty for skip
	positional bool
	required   bool
	repeats    bool
	kind       string // of one value
	help       string
	fallback   string // the value if none is given
}

var skipProperty = property{name: "skip", kind: typeInteger, help: "Leave out this many results from the start."}

// wording replaces help that speaks of a command line. A key is a property's name, perhaps after a verb's.
var wording = map[string]string{
	"timeout":     "Return with timed_out and the screen after this long, such as 90s or 5m, and leave the program running; 0 is never.",
	"on":          "The host to do it on, from the tool hosts (default: the server's own machine, or that of the session).",
	"argv":        "The program and its arguments (default: a login shell).",
	"run command": "A command line for the shell, with any pipes, quotes and lines.",
	"run resume":  "Run nothing: return the latest run's whole output and its exit_code, and wait if it still runs.",
	"await exit":  "Wait for the program to exit, and return its exit_code. With `for`, whichever comes first, and `matched` tells which.",
	"close id":    "The session.",
	"new env":     "Environment variables, each as NAME=VALUE.",
	"new size":    "The size, as COLSxROWS (default: 120x40).",
	"search id":   "The session (default: all, closed ones too).",
	"send text":   "What to type.",
}

func newTool(r row, grammar *kong.Application) *tool {
	t := &tool{row: r}
	for _, arg := range grammar.Positional {
		p := describe(r.verb, arg)
		p.positional, p.required = true, arg.Required
		t.properties = append(t.properties, p)
	}
	for _, flag := range grammar.Flags {
		if !flag.Hidden && !slices.Contains(r.always, flag.Name) && !slices.Contains(r.without, flag.Name) {
			t.properties = append(t.properties, describe(r.verb, flag.Value))
		}
	}
	if r.paged {
		t.properties = append(t.properties, skipProperty)
	}
	t.definition = &sdk.Tool{
		Name:        r.verb,
		Description: strings.TrimSpace(cmp.Or(r.summary, grammar.Help) + " " + r.advice),
		InputSchema: schema(t.properties),
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: r.readOnly, OpenWorldHint: new(!r.readOnly)},
	}
	return t
}

// propertyName has no hyphen, which some models' APIs refuse in a property.
func propertyName(flag string) string { return strings.ReplaceAll(flag, "-", "_") }

var flagInHelp = regexp.MustCompile(`--[a-z][a-z-]*`)

func describe(verb string, value *kong.Value) property {
	p := property{name: propertyName(value.Name), spelling: value.Name, repeats: value.IsSlice()}
	if p.name == "message" { // Free text has one name in every tool.
		p.name = "text"
	}
	p.help = flagInHelp.ReplaceAllStringFunc(value.Help, func(flag string) string { return "`" + propertyName(flag[2:]) + "`" })
	p.help = cmp.Or(wording[verb+" "+p.name], wording[p.name], p.help)
	if p.name == "timeout" {
		p.fallback = defaultTimeout
	}
	one := value.Target.Type()
	if one.Kind() == reflect.Slice || one.Kind() == reflect.Pointer {
		one = one.Elem()
	}
	switch {
	case one.Kind() == reflect.Bool:
		p.kind = typeBoolean
	case isDuration(one):
		p.kind = typeString
		if p.fallback == "" {
			p.help += " A duration, such as 2s."
		}
	case one.Kind() == reflect.Int, one.Kind() == reflect.Int64:
		p.kind = typeInteger
	default:
		p.kind = typeString
	}
	return p
}

// isDuration knows one as a 64-bit number that is written in a way of its own.
func isDuration(t reflect.Type) bool {
	return t.Kind() == reflect.Int64 && reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// schema keeps to the plainest JSON Schema, which is all that some models' APIs take.
func schema(properties []property) map[string]any {
	described, required := map[string]any{}, []string{}
	for _, p := range properties {
		s := map[string]any{"type": p.kind}
		// A positional argument repeats only because a shell splits words, unless it is a program's own words.
		if p.repeats && (!p.positional || p.name == "argv") {
			s = map[string]any{"type": "array", "items": s}
		}
		if s["description"] = p.help; p.fallback != "" {
			s["default"] = p.fallback
		}
		if described[p.name] = s; p.required {
			required = append(required, p.name)
		}
	}
	object := map[string]any{"type": "object", "properties": described, "additionalProperties": false}
	if len(required) > 0 {
		object["required"] = required
	}
	return object
}
