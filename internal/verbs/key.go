package verbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/panemux/panemux/internal/service"
	"github.com/panemux/panemux/keys"
)

// maxKeyText is several times the longest public key.
const maxKeyText = 64 << 10

type keyVerb struct {
	Action string    `arg:"" enum:"add,list,remove" default:"list" help:"add, list or remove."`
	Name   string    `arg:"" optional:"" help:"The key's name. For remove, its fingerprint will also do."`
	Key    []string  `arg:"" optional:"" help:"For add: a line in authorized_keys format or, on the server's machine, a .pub file (default: standard input)."`
	Role   keys.Role `enum:"owner,watcher" default:"owner" help:"For add: owner or watcher."`
	scopeFlag
	JSON bool `help:"Print JSON."`
}

func (v *keyVerb) run(ctx context.Context, r *request) error {
	admin, err := r.service.Administer(r.caller)
	if err != nil {
		return err
	}
	if err := checkNameGiven("key", v.Action, v.Name); err != nil {
		return err
	}
	switch v.Action {
	case "add":
		return v.add(ctx, r, admin)
	case "remove":
		if len(v.Key) > 0 {
			return errors.New("key remove takes one name")
		}
		return admin.RemoveKey(v.Name)
	}
	return v.list(r, admin)
}

func checkNameGiven(verb, action, name string) error {
	switch {
	case action == "list" && name != "":
		return fmt.Errorf("%s list takes no name", verb)
	case action != "list" && name == "":
		return fmt.Errorf("%s %s needs a name", verb, action)
	}
	return nil
}

func (v *keyVerb) add(ctx context.Context, r *request, admin *service.Administrator) error {
	source := "-"
	if len(v.Key) > 0 {
		source = strings.Join(v.Key, " ") // ssh has split the line into words
	}
	line, err := r.publicKey(ctx, source)
	if err != nil {
		return err
	}
	hosts, err := v.scope(r)
	if err != nil {
		return err
	}
	key, err := admin.AddKey(v.Name, v.Role, hosts, line)
	if err != nil {
		return err
	}
	if v.JSON {
		return r.printJSON(key)
	}
	return r.Printf("Added %s as %s: %s\n", key.Name, service.Rights(key.Role, key.Hosts), key.Fingerprint)
}

func (v *keyVerb) list(r *request, admin *service.Administrator) error {
	list, problems := admin.Keys()
	for _, problem := range problems {
		r.Warnf("ignored: %s", problem)
	}
	if v.JSON {
		return r.printJSON(list)
	}
	rows := [][]string{{"NAME", "ROLE", "FINGERPRINT", "EXPIRES", "SOURCE"}}
	for _, key := range list {
		role := service.Rights(key.Role, key.Hosts)
		if key.Authority {
			role += ", authority"
		}
		if key.Restricted {
			role += ", restricted"
		}
		rows = append(rows, []string{key.Name, role, key.Fingerprint, service.Expiry(key.ExpiresAt), cmp.Or(key.Source, "key add")})
	}
	return r.printTable(rows)
}

// publicKey returns the text that source stands for: standard input for "-", the content of
// the file that a local caller names, or else source itself. It is never empty.
func (r *request) publicKey(ctx context.Context, source string) (string, error) {
	switch {
	case source == "-" && r.Terminal != nil:
		return "", errors.New("give the public key as an argument, or redirect standard input from its file")
	case source == "-":
		return readKey(r.Input(ctx))
	case r.caller.Door != service.DoorLocal || source == "" || strings.Contains(source, "AAAA"): // as every key's base64 begins
		return readKey(strings.NewReader(source))
	case !filepath.IsAbs(source):
		source = filepath.Join(r.caller.Dir, source)
	}
	if info, err := os.Stat(source); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is neither a public key nor a regular file", source)
	}
	file, err := os.Open(source)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readKey(file)
}

func readKey(from io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(from, maxKeyText+1))
	switch {
	case err != nil:
		return "", err
	case len(text) > maxKeyText:
		return "", errors.New("that is too long to be a public key")
	case len(text) == 0:
		return "", errors.New("the public key is empty")
	}
	return string(text), nil
}
