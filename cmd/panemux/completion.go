package main

import (
	"io"
	"os"
	"strings"
	"text/template"

	"github.com/alecthomas/kong"

	"github.com/panemux/panemux/internal/verbs"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// A completion is what may follow one command or verb.
type completion struct {
	Name         string
	Flags        []string
	TakesSession bool
}

// sessionWords lists ids, and the names that need no quoting.
const sessionWords = `panemux list --json 2>/dev/null | grep -oE '[{]"id":"([a-z0-9-]+/)?[0-9a-f]{12}","name":"([[:alnum:]_.-]+")?' | cut -d'"' -f4,8 | tr '"' '\n' | grep .`

var completionScripts = map[string]string{
	"bash": `_panemux() {
	local words word=${COMP_WORDS[COMP_CWORD]}
	case $COMP_CWORD:${COMP_WORDS[1]}:$word in
	1:*) words='{{range .}}{{.Name}} {{end}}' ;;
{{- range .}}
	*:{{.Name}}:-*) words='{{join .Flags " "}}' ;;
{{- if .TakesSession}}
	2:{{.Name}}:*) words=$(` + sessionWords + `) ;;
{{- end}}{{end}}
	esac
	COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _panemux panemux
`,
	"zsh": `#compdef panemux
_panemux() {
	case $CURRENT:$words[2]:$PREFIX in
	2:*) compadd {{range .}}{{.Name}} {{end}};;
{{- range .}}
	*:{{.Name}}:-*) compadd -- {{join .Flags " "}} ;;
{{- if .TakesSession}}
	3:{{.Name}}:*) compadd -- $(` + sessionWords + `) ;;
{{- end}}{{end}}
	*) _files ;;
	esac
}
if [[ $funcstack[1] == _panemux ]]; then _panemux; else compdef _panemux panemux; fi
`,
	"fish": `function __panemux_sessions
	` + sessionWords + `
end
complete -c panemux -f -n __fish_use_subcommand -a '{{range .}}{{.Name}} {{end}}'
{{- range .}}
complete -c panemux -n '__fish_seen_subcommand_from {{.Name}}'{{range .Flags}} -l {{slice . 2}}{{end}}
{{- if .TakesSession}}
complete -c panemux -f -n '__fish_seen_subcommand_from {{.Name}}' -a '(__panemux_sessions)'
{{- end}}{{end}}
`,
}

// Run builds the script from the grammars, so that it cannot fall behind them.
func (c *completionCommand) Run(ctx *kong.Context) error {
	var completions []completion
	for _, command := range ctx.Model.Children {
		if !command.Hidden {
			completions = append(completions, complete(command))
		}
	}
	for _, name := range verbs.Names() {
		grammar, err := verbs.Grammar(name, io.Discard)
		if err != nil {
			return err
		}
		completions = append(completions, complete(grammar.Model.Node))
	}
	script, err := template.New(c.Shell).Funcs(template.FuncMap{"join": strings.Join}).Parse(completionScripts[c.Shell])
	if err != nil {
		return err
	}
	return script.Execute(os.Stdout, completions)
}

func complete(node *kong.Node) completion {
	c := completion{Name: node.Name, Flags: []string{"--help", "--state-dir"}}
	c.TakesSession = len(node.Positional) > 0 && node.Positional[0].Name == "id"
	for _, flag := range node.Flags {
		if !flag.Hidden {
			c.Flags = append(c.Flags, "--"+flag.Name)
		}
	}
	return c
}
