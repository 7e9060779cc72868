package sftp

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/user"
	"path"
	"strconv"
	"syscall"
	"time"
)

const (
	// entriesPerReply keeps a reply far below maxPacket, whatever the names.
	entriesPerReply = 100
	// maxCachedNames bounds each of the two caches of ownerNames.
	maxCachedNames = 1024
)

func (s *server) readdir(args handleArgs) (reply, error) {
	h, err := s.handle(args.Handle)
	if err != nil {
		return nil, err
	}
	entries, err := h.file.Readdir(entriesPerReply)
	if !h.listed && (err == nil || errors.Is(err, io.EOF)) {
		h.listed, entries = true, append(s.dotEntries(h), entries...)
	}
	if len(entries) == 0 {
		return nil, err
	}
	r := newReply(fxpName).uint32(uint32(len(entries)))
	for _, entry := range entries {
		r = r.string(entry.Name()).string(s.longName(entry)).attrs(entry)
	}
	return r, nil
}

// dotEntries returns "." and "..", which package os leaves out.
// A directory whose parent is out of reach is its own parent, as the root is.
func (s *server) dotEntries(h *handle) []fs.FileInfo {
	self, err := h.file.Stat()
	if err != nil {
		return nil
	}
	parent := self
	if dir, err := s.files.RealPath(h.path); err == nil {
		if info, err := s.files.Stat(path.Dir(dir)); err == nil {
			parent = info
		}
	}
	return []fs.FileInfo{renamed{self, "."}, renamed{parent, ".."}}
}

type renamed struct {
	fs.FileInfo
	name string
}

func (r renamed) Name() string { return r.name }

// longName is the file's line of "ls -l", which clients show as it is or even parse.
func (s *server) longName(info fs.FileInfo) string {
	stat := info.Sys().(*syscall.Stat_t)
	layout := "Jan _2  2006"
	if age := time.Since(info.ModTime()); age >= 0 && age < 365*24*time.Hour/2 {
		layout = "Jan _2 15:04"
	}
	return fmt.Sprintf("%s %4d %-8s %-8s %8d %s %s", modeString(info.Mode()), stat.Nlink,
		s.names.users.nameOrID(stat.Uid), s.names.groups.nameOrID(stat.Gid),
		info.Size(), info.ModTime().Format(layout), info.Name())
}

var typeLetters = map[fs.FileMode]byte{
	fs.ModeDir: 'd', fs.ModeSymlink: 'l', fs.ModeNamedPipe: 'p', fs.ModeSocket: 's',
	fs.ModeDevice: 'b', fs.ModeDevice | fs.ModeCharDevice: 'c',
}

// modeString spells a mode as ls does, which fs.FileMode.String does not.
func modeString(mode fs.FileMode) string {
	text := []byte(mode.Perm().String())
	if letter, ok := typeLetters[mode.Type()]; ok {
		text[0] = letter
	}
	mark := func(bit fs.FileMode, column int, executable, otherwise byte) {
		switch {
		case mode&bit == 0:
		case text[column] == 'x':
			text[column] = executable
		default:
			text[column] = otherwise
		}
	}
	mark(fs.ModeSetuid, 3, 's', 'S')
	mark(fs.ModeSetgid, 6, 's', 'S')
	mark(fs.ModeSticky, 9, 't', 'T')
	return string(text)
}

type ownerNames struct{ users, groups nameCache }

func newOwnerNames() ownerNames {
	return ownerNames{
		users: nameCache{map[uint32]string{}, func(id string) string {
			if u, err := user.LookupId(id); err == nil {
				return u.Username
			}
			return ""
		}},
		groups: nameCache{map[uint32]string{}, func(id string) string {
			if g, err := user.LookupGroupId(id); err == nil {
				return g.Name
			}
			return ""
		}},
	}
}

// A nameCache saves reading the account database for every file of a listing.
type nameCache struct {
	known  map[uint32]string
	lookup func(id string) string
}

// name returns "" for an id that has none.
func (c nameCache) name(id uint32) string {
	name, ok := c.known[id]
	if !ok {
		if len(c.known) >= maxCachedNames {
			clear(c.known)
		}
		name = c.lookup(decimal(id))
		c.known[id] = name
	}
	return name
}

func (c nameCache) nameOrID(id uint32) string {
	if name := c.name(id); name != "" {
		return name
	}
	return decimal(id)
}

func decimal(id uint32) string { return strconv.FormatUint(uint64(id), 10) }
