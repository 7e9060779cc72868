package keys

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// clockGrain is the coarsest time stamp of any file system. A file that changed
// more recently than this may change again and keep its stamp.
const clockGrain = 2 * time.Second

// keyFiles follows the files that list the owners' keys.
type keyFiles struct {
	config Config

	mu      sync.Mutex
	latest  *reading
	checked time.Time
}

// A reading is what the files said at one time. It does not change once made.
type reading struct {
	listed   keyring // the lines of authorized_keys files
	pairs    keyring // the account's own key pairs
	problems []string
	stamps   map[string]stamp // of each path that the reading depends on
	shaky    bool             // the stamps would not show that it is out of date
}

func openKeyFiles(config Config) (*keyFiles, error) {
	if path := config.AuthorizedKeys; path != "" {
		if _, err := newReading().readText(path, config); err != nil {
			return nil, err
		}
	}
	f := &keyFiles{config: config}
	f.current(0)
	return f, nil
}

// current returns a reading that was true no more than maxAge ago.
func (f *keyFiles) current(maxAge time.Duration) *reading {
	f.mu.Lock()
	defer f.mu.Unlock()
	old := f.latest
	if old != nil && time.Since(f.checked) < maxAge {
		return old
	}
	f.checked = time.Now()
	if old != nil && old.holds() {
		return old
	}
	f.latest = readKeyFiles(f.config)
	for _, problem := range f.latest.problems {
		if old == nil || !slices.Contains(old.problems, problem) {
			f.config.Log.Warn("key refused", "cause", problem)
		}
	}
	return f.latest
}

func newReading() *reading { return &reading{stamps: map[string]stamp{}} }

func readKeyFiles(config Config) *reading {
	r := newReading()
	if config.AuthorizedKeys != "" {
		r.addFile(config.AuthorizedKeys, config)
		return r
	}
	ours, oursKnown := r.addFile(filepath.Join(config.Dir, authorizedKeysFile), config)
	if config.Home == "" {
		return r
	}
	sshDir := filepath.Join(config.Home, ".ssh")
	theirs, theirsKnown := r.addFile(filepath.Join(sshDir, authorizedKeysFile), config)
	// A file that cannot be read may restrict one of the pairs.
	if oursKnown && theirsKnown {
		r.addPairs(sshDir, ours+theirs, config)
	}
	return r
}

// addFile adds the keys of an authorized_keys file. It returns the file's text
// and whether that is known; a file that does not exist is known to be empty.
func (r *reading) addFile(path string, config Config) (text string, known bool) {
	text, err := r.readText(path, config)
	if err != nil {
		r.refuse(err)
		return "", errors.Is(err, fs.ErrNotExist)
	}
	for i, line := range strings.Split(text, "\n") {
		source := fmt.Sprintf("%s:%d", path, i+1)
		entry, err := parseLine(line)
		if err != nil {
			r.refuse(fmt.Errorf("%s: %w", source, err))
		} else if entry != nil {
			entry.role, entry.source = Owner, source
			r.listed.add(entry)
		}
	}
	return text, true
}

func (r *reading) refuse(err error) {
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	r.problems = append(r.problems, err.Error())
	if errors.As(err, new(*fs.PathError)) {
		r.shaky = true // a want of descriptors, say, passes with no change to the file
	}
}

// readText reads a file of public keys, unless another user could have put one there.
func (r *reading) readText(path string, config Config) (string, error) {
	r.depend(path, stampOf(path))
	resolved, err := resolve(path)
	if err != nil {
		return "", err
	}
	home, _ := resolve(config.Home)
	state, _ := resolve(config.Dir)
	for dir := resolved; dir != home && dir != state && dir != "/"; {
		dir = filepath.Dir(dir)
		if _, ok := r.stamps[dir]; !ok {
			r.depend(dir, stampOf(dir).accessOnly())
		}
		if err := checkWriters(dir); err != nil {
			return "", fmt.Errorf("%s: %w", path, err)
		}
	}
	data, err := readTrusted(resolved)
	if err != nil {
		return "", err
	}
	return decodeText(data)
}

func resolve(path string) (string, error) {
	if path == "" {
		return "", fs.ErrNotExist
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// depend must be called before path is read, so that a change in between is noticed.
func (r *reading) depend(path string, s stamp) {
	r.stamps[path] = s
	if time.Since(time.Unix(0, s.changed)).Abs() < clockGrain {
		r.shaky = true
	}
}

// holds reports whether reading the files again would give the same result.
func (r *reading) holds() bool {
	if r.shaky {
		return false
	}
	for path, then := range r.stamps {
		now := stampOf(path)
		if then.partial {
			now = now.accessOnly()
		}
		if now != then {
			return false
		}
	}
	return true
}

// A stamp changes whenever its file does. That of a missing file is zero.
type stamp struct {
	mode, uid, gid uint64
	inode          uint64
	size, changed  int64
	partial        bool
}

func stampOf(path string) stamp {
	var st unix.Stat_t
	if unix.Stat(path, &st) != nil {
		return stamp{}
	}
	return stamp{
		mode: uint64(st.Mode), uid: uint64(st.Uid), gid: uint64(st.Gid),
		inode: st.Ino, size: st.Size, changed: st.Ctim.Nano(),
	}
}

// accessOnly leaves out the contents, which in a parent directory change all the time.
func (s stamp) accessOnly() stamp {
	return stamp{mode: s.mode, uid: s.uid, gid: s.gid, partial: true}
}
