package main

import (
	"cmp"
	"slices"
	"strings"
	"text/template"

	"github.com/alecthomas/kong"

	"github.com/panemux/panemux/internal/verbs"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// A completion is what may follow one command or verb. Its sources are commands that print a word on each line.
type completion struct {
	Name      string
	Flags     []string          // without their dashes
	Values    map[string]string // the source for each flag that takes a value; empty for files
	Arguments string            // the source for its arguments; likewise
}

// These list ids and the names that need no quoting, in any of the shells.
const (
	listSessions = `panemux list --json 2>/dev/null | grep -oE '[{]"id":"([a-z0-9-]+/)?[0-9a-f]{12}","name":"([[:alnum:]_.-]+")?' | cut -d'"' -f4,8 | tr '"' '\n' | grep .`
	listHosts    = `panemux hosts --json 2>/dev/null | grep -oE '"name":"[a-z0-9-]+' | cut -d'"' -f4`
)

// bournePrelude has what bash and zsh share. __panemux_words takes a verb, the previous word and the present one.
const bournePrelude = `__panemux_sessions() { ` + listSessions + `; }
__panemux_hosts() { ` + listHosts + `; }
__panemux_words() {
	case $1:$2:$3 in
	:*) echo{{range .}} {{.Name}}{{end}} ;;
{{- range $verb := .}}
	{{.Name}}:*:-*) echo{{range .Flags}} --{{.}}{{end}} ;;
{{- range $flag, $source := .Values}}{{if or $source $verb.Arguments}}
	{{$verb.Name}}:--{{$flag}}:*) {{$source}} ;;
{{- end}}{{end}}
{{- if .Arguments}}
	{{.Name}}:*) {{.Arguments}} ;;
{{- end}}{{end}}
	esac
}
`

var completionScripts = map[string]string{
	"bash": bournePrelude + `_panemux() {
	local before=("${COMP_WORDS[@]:1:COMP_CWORD-1}") word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}
	COMPREPLY=()
	[[ " ${before[*]} " == *" -- "* ]] && return
	[[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}
	COMPREPLY=($(compgen -W "$(__panemux_words "${before[0]}" "$previous" "$word")" -- "$word"))
}
complete -o default -F _panemux panemux
`,
	"zsh": "#compdef panemux\n" + bournePrelude + `_panemux() {
	local -a before=("${(@)words[2,CURRENT-1]}")
	(( ! $before[(I)--] )) && compadd -- $(__panemux_words "$before[1]" "$before[-1]" "$PREFIX") || _files
}
if [[ $funcstack[1] == _panemux ]]; then _panemux; else compdef _panemux panemux; fi
`,
	"fish": `function __panemux_sessions
	` + listSessions + `
end
function __panemux_hosts
	` + listHosts + `
end
function __panemux_in
	set -l before (commandline -opc)
	test "$before[2]" = "$argv[1]"; and not contains -- -- $before
end
complete -c panemux -f -n '__panemux_in ""' -a '{{range .}}{{.Name}} {{end}}'
{{- range $verb := .}}
complete -c panemux -n '__panemux_in {{.Name}}'{{range .Flags}} -l {{.}}{{end}}
{{- range $flag, $source := .Values}}
complete -c panemux -n '__panemux_in {{$verb.Name}}' -l {{$flag}} {{if $source}}-x -a "({{$source}})"{{else}}-r -F{{end}}
{{- end}}
{{- if .Arguments}}
complete -c panemux -f -n '__panemux_in {{.Name}}' -a "({{.Arguments}})"
{{- end}}{{end}}
`,
}

// Run builds the script from the grammars, so that it cannot fall behind them.
func (c *completionCommand) Run(ctx *kong.Context) error {
	nodes, err := grammars(ctx.Model)
	if err != nil {
		return err
	}
	var completions []completion
	for _, node := range nodes {
		completions = append(completions, complete(node, ctx.Model.Flags))
	}
	return template.Must(template.New(c.Shell).Parse(completionScripts[c.Shell])).Execute(ctx.Stdout, completions)
}

func complete(node *kong.Node, common []*kong.Flag) completion {
	c := completion{Name: node.Name, Values: map[string]string{}}
	for _, argument := range node.Positional {
		c.Arguments = cmp.Or(c.Arguments, source(argument, argument.Name))
	}
	for _, flag := range slices.Concat(node.Flags, common) {
		if flag.Hidden || flag.Name == "version" { // That one stands alone.
			continue
		}
		if c.Flags = append(c.Flags, flag.Name); !flag.IsBool() {
			c.Values[flag.Name] = source(flag.Value, cmp.Or(flag.PlaceHolder, flag.Name))
		}
	}
	return c
}

// source goes by what help calls the value.
func source(value *kong.Value, called string) string {
	const list = `printf '%s\n' `
	switch called = strings.ToLower(called); {
	case value.Enum != "":
		return list + strings.Join(value.EnumSlice(), " ")
	case called == "verb":
		return list + strings.Join(verbs.Names(), " ")
	case called == "host":
		return "__panemux_hosts"
	case called == "other", called == "id" && !strings.HasPrefix(value.Name, "oidc"):
		return "__panemux_sessions"
	}
	return ""
}
