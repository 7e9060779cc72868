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
	if r.caller.IsPerson() {
		return v.runOnOwn(ctx, r)
	}
	admin, err := r.service.Administer(r.caller)
	if err != nil {
		return err
	}
	if err := v.check(); err != nil {
		return err
	}
	switch v.Action {
	case "add":
		return v.add(ctx, r, admin)
	case "remove":
		return admin.RemoveKey(v.Name)
	}
	list, problems := admin.Keys()
	for _, problem := range problems {
		r.Warnf("ignored: %s", problem)
	}
	return v.printList(r, list)
}

// runOnOwn is the verb for a person with a company login, to whom only their own keys exist.
func (v *keyVerb) runOnOwn(ctx context.Context, r *request) error {
	switch err := v.check(); {
	case err != nil:
		return err
	case v.Action == "remove":
		return r.service.RemoveOwnKey(r.caller, v.Name)
	case v.Action == "list":
		list, err := r.service.OwnKeys(r.caller)
		if err != nil {
			return err
		}
		return v.printList(r, list)
	case len(v.Hosts) > 0 || v.Role == keys.Watcher && r.caller.Role == keys.Owner: // It would be wider than was asked.
		return errors.New("a key of your own has your rights, so it takes no --role or --hosts")
	}
	line, err := v.line(ctx, r)
	if err != nil {
		return err
	}
	key, err := r.service.AddOwnKey(r.caller, v.Name, line)
	if err != nil {
		return err
	}
	return v.printAdded(r, key)
}

func (v *keyVerb) check() error {
	if v.Action == "remove" && len(v.Key) > 0 {
		return errors.New("key remove takes one name")
	}
	return checkNameGiven("key", v.Action, v.Name)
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

func (v *keyVerb) line(ctx context.Context, r *request) (string, error) {
	source := "-"
	if len(v.Key) > 0 {
		source = strings.Join(v.Key, " ") // ssh has split the line into words
	}
	return r.publicKey(ctx, source)
}

func (v *keyVerb) add(ctx context.Context, r *request, admin *service.Administrator) error {
	line, err := v.line(ctx, r)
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
	return v.printAdded(r, key)
}

func (v *keyVerb) printAdded(r *request, key keys.KeyInfo) error {
	if v.JSON {
		return r.printJSON(key)
	}
	return r.Printf("Added %s as %s: %s\n", key.Name, service.Rights(key.Role, key.Hosts), key.Fingerprint)
}

func (v *keyVerb) printList(r *request, list []keys.KeyInfo) error {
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
		expiry, source := service.Expiry(key.ExpiresAt), cmp.Or(key.Source, "key add")
		if key.Personal {
			source = "company login"
		}
		if key.Role == "" {
			role, expiry = "logged out", "-"
		}
		rows = append(rows, []string{key.Name, role, key.Fingerprint, expiry, source})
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
