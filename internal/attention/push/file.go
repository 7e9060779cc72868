package push

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/panemux/panemux/internal/sys/atomicfile"
)

const (
	fileName      = "push.json"
	formatVersion = 1
)

// state is what the file holds. One that is in use is never changed.
type state struct {
	Version       int            `json:"version"`
	PrivateKey    string         `json:"private_key"`
	PublicKey     string         `json:"public_key"`
	Subscriptions []Subscription `json:"subscriptions"`
}

func (st *state) index(endpoint string) int {
	return slices.IndexFunc(st.Subscriptions, func(sub Subscription) bool { return sub.Endpoint == endpoint })
}

func (st *state) remove(endpoint string) {
	if i := st.index(endpoint); i >= 0 {
		st.Subscriptions = slices.Delete(st.Subscriptions, i, i+1)
	}
}

type file struct {
	path   string
	unread error // if set, it is not ours to replace: it has the key that every subscription depends on
}

func openFile(dir string, log *slog.Logger) (*file, state) {
	f := &file{path: filepath.Join(dir, fileName)}
	atomicfile.Sweep(dir, fileName)
	var st state
	data, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, st
	}
	if err == nil {
		err = json.Unmarshal(data, &st)
	}
	if err == nil && st.Version != formatVersion {
		err = fmt.Errorf("it has format %d, and this version of panemux reads %d", st.Version, formatVersion)
	}
	if err == nil {
		return f, st
	}
	f.unread = fmt.Errorf("cannot read %s; mend or remove it, and restart the server: %w", f.path, err)
	log.Error("no push will be sent", "cause", f.unread)
	return f, state{}
}

func (f *file) write(st state) error {
	if f.unread != nil {
		return f.unread
	}
	data, _ := json.Marshal(st) // It has nothing that JSON cannot hold.
	return atomicfile.Write(f.path, append(data, '\n'))
}
