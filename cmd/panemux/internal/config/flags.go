package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/alecthomas/kong"

	"github.com/panemux/panemux/internal/sys/nearest"
)

// Apply gives each of flags its value from the file, unless the command line or a variable has given it one.
// It is for after parsing. A value that is overruled must still be well formed.
func (f *File) Apply(ctx *kong.Context, flags []*kong.Flag) error {
	names := make([]string, len(flags))
	for i, flag := range flags {
		names[i] = flag.Name
	}
	for _, binding := range f.Keys {
		if slices.Contains(names, binding.Key) {
			return f.At(binding.Line, fmt.Errorf("%s is a setting, and goes above [keys]", binding.Key))
		}
	}
	for _, s := range f.settings {
		i := slices.Index(names, s.key)
		if i < 0 {
			return f.At(s.line, unknownKey(ctx, s.key, names))
		}
		value, err := f.decode(flags[i], s.value)
		if err != nil {
			return f.At(s.line, fmt.Errorf("%s: %w", s.key, err))
		}
		if s.applied = !given(ctx, flags[i]); s.applied {
			flags[i].Apply(value)
		}
	}
	return nil
}

func unknownKey(ctx *kong.Context, key string, names []string) error {
	if slices.ContainsFunc(ctx.Flags(), func(flag *kong.Flag) bool { return flag.Name == key }) {
		return fmt.Errorf("--%s cannot be set in this file", key)
	}
	name, _ := nearest.Word(key, append(names, keysTable))
	return fmt.Errorf("unknown key %.40q; the nearest is %q", key, name)
}

func given(ctx *kong.Context, flag *kong.Flag) bool {
	return slices.ContainsFunc(ctx.Path, func(step *kong.Path) bool { return step.Flag == flag }) ||
		slices.ContainsFunc(flag.Envs, func(name string) bool {
			_, set := os.LookupEnv(name)
			return set
		})
}

// decode reads value as the flag would read its text, and an array as the flag repeated.
func (f *File) decode(flag *kong.Flag, value any) (reflect.Value, error) {
	target := reflect.New(flag.Target.Type()).Elem()
	items, isArray := value.([]any)
	if !isArray || !flag.IsSlice() {
		items = []any{value}
	}
	for _, item := range items {
		text, err := f.spell(flag, item)
		if err != nil {
			return target, err
		}
		if flag.Enum != "" && !flag.EnumMap()[text] {
			return target, fmt.Errorf("%.40q is not one of %s", text, strings.Join(flag.EnumSlice(), ", "))
		}
		scan := kong.Scan().PushTyped(text, kong.FlagValueToken)
		if err := flag.Mapper.Decode(&kong.DecodeContext{Value: flag.Value, Scan: scan}, target); err != nil {
			return target, err
		}
	}
	return target, nil
}

// spell writes a value as on a command line. A relative path starts at the file, since the server may be started from anywhere.
func (f *File) spell(flag *kong.Flag, value any) (string, error) {
	text, isText := value.(string)
	_, isNumber := value.(int64)
	_, isBool := value.(bool)
	isPath := flag.Tag.Type == "path"
	switch {
	case isPath && text == "":
		return "", errors.New("the value must be a path, in quotes")
	case isPath && text == "~":
		return "~/", nil
	case isPath && !filepath.IsAbs(text) && !strings.HasPrefix(text, "~/"):
		return filepath.Join(filepath.Dir(f.Path), text), nil
	case isText, isNumber, isBool && flag.IsBool():
		return fmt.Sprint(value), nil
	case flag.IsBool():
		return "", errors.New("the value must be true or false")
	}
	return "", errors.New("the value must be text in quotes, or a whole number")
}

// Blame adds the line of the setting that err is about: the first in force whose flag it names, or else whose value it repeats.
// Most values are judged only by the part of the server that uses them, which knows of no file.
func (f *File) Blame(err error) error {
	if err == nil {
		return nil
	}
	words := strings.FieldsFunc(err.Error(), func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(":;,", c) })
	namesFlag := func(s *setting) bool { return slices.Contains(words, "--"+s.key) }
	repeatsValue := func(s *setting) bool {
		items, _ := s.value.([]any)
		return slices.ContainsFunc(append(items, s.value), func(item any) bool {
			text, _ := item.(string)
			ending := "/" + strings.TrimPrefix(strings.TrimPrefix(filepath.Clean(text), "~"), "/")
			return text != "" && slices.ContainsFunc(words, func(word string) bool {
				return word == `"`+text+`"` || strings.HasSuffix(strings.Trim(word, `"`), ending)
			})
		})
	}
	for _, matches := range []func(*setting) bool{namesFlag, repeatsValue} {
		for _, s := range f.settings {
			if s.applied && matches(s) {
				return f.At(s.line, fmt.Errorf("%s: %w", s.key, err))
			}
		}
	}
	return err
}
