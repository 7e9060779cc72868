package main

import (
	"slices"
	"strings"
	"text/template"

	"github.com/alecthomas/kong"

	"github.com/panemux/panemux/internal/verbs"
)

type manCommand struct{}

const manPage = `{{define "flags"}}{{range .}}
.TP
{{synopsis .}}
{{text .Help}}{{with .Envs}} Variable: {{text (index . 0)}}.{{end}}
{{- end}}{{end -}}

.TH PANEMUX 1 "" "panemux {{text .Version}}" "User Commands"
.nh
.ad l
.SH NAME
panemux \- persistent terminals, shared over SSH and the web
.SH SYNOPSIS
.B panemux
.RI [ command " [" arguments ]]
.br
.B ssh
.I host verb
.RI [ arguments ]
.SH DESCRIPTION
{{text .App.Help}}
.PP
{{text .Hints}}
.SH OPTIONS
{{- template "flags" .Common}}
{{- range .Sections}}
.SH {{.Title}}
{{- range .Nodes}}
.SS "{{text (usage .)}}"
{{text .Help}}
{{- range .Positional}}
.TP
.I {{text .Name}}
{{text .Help}}
{{- end}}
{{- range groups .}}
{{- with (index . 0).Group}}
.PP
.I {{text .Title}}
{{- end}}
{{- template "flags" .}}
{{- end}}
{{- end}}
{{- end}}
.SH SEE ALSO
.BR ssh (1).
The manual is README.md and docs/, in share/doc/panemux under the prefix of the installation.
`

type manSection struct {
	Title string
	Nodes []*kong.Node
}

// Run builds the page from the grammars, so that it cannot fall behind them.
func (manCommand) Run(ctx *kong.Context) error {
	nodes, err := grammars(ctx.Model)
	if err != nil {
		return err
	}
	// Every verb has --on, so the page gives it once.
	isOn := func(flag *kong.Flag) bool { return flag.Name == "on" }
	on := nodes[0].Flags[slices.IndexFunc(nodes[0].Flags, isOn)]
	page := template.Must(template.New("man").Funcs(template.FuncMap{
		"text":     roffText,
		"synopsis": roffFlag,
		"usage":    usage,
		"groups": func(node *kong.Node) [][]*kong.Flag {
			return flagGroups(slices.DeleteFunc(slices.Clone(node.Flags), isOn))
		},
	}).Parse(manPage))
	n := len(verbs.Names())
	return page.Execute(ctx.Stdout, map[string]any{
		"App": ctx.Model, "Version": currentVersion(), "Hints": verbs.Hints, "Common": append(slices.Clone(ctx.Model.Flags), on),
		"Sections": []manSection{{"VERBS", nodes[:n]}, {"LOCAL COMMANDS", nodes[n:]}},
	})
}

func usage(node *kong.Node) string {
	words := []string{node.Name}
	for _, argument := range node.Positional {
		words = append(words, argument.Summary())
	}
	return strings.Join(words, " ")
}

// flagGroups sorts the flags that help shows by their groups, with those of none first.
func flagGroups(flags []*kong.Flag) [][]*kong.Flag {
	groups, places := [][]*kong.Flag{nil}, map[string]int{}
	for _, flag := range flags {
		if flag.Hidden {
			continue
		}
		place := 0
		if flag.Group != nil {
			if place = places[flag.Group.Key]; place == 0 {
				place, groups = len(groups), append(groups, nil)
				places[flag.Group.Key] = place
			}
		}
		groups[place] = append(groups[place], flag)
	}
	return slices.DeleteFunc(groups, func(group []*kong.Flag) bool { return group == nil })
}

func roffFlag(flag *kong.Flag) string {
	name, value, takesValue := strings.Cut(flag.String(), "=")
	if !takesValue {
		return `\fB` + roffText(name) + `\fR`
	}
	return `\fB` + roffText(name) + `\fR=\fI` + roffText(value) + `\fR`
}

var roffEscapes = strings.NewReplacer(`\`, `\e`, `-`, `\-`, `"`, `\(dq`, `'`, `\(aq`, "`", `\(ga`, `~`, `\(ti`, `^`, `\(ha`, "\n", " ")

// roffText makes one line that prints as text does, and can be copied into a shell.
func roffText(text string) string {
	if text = roffEscapes.Replace(strings.TrimSpace(text)); strings.HasPrefix(text, ".") {
		return `\&` + text
	}
	return text
}
