package sftp

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"slices"
	"strings"

	"golang.org/x/crypto/cryptobyte"
	"golang.org/x/sys/unix"
)

// extensions are described in OpenSSH's PROTOCOL file, section 4.
var extensions = map[string]struct {
	version string
	request
}{
	"posix-rename@openssh.com":       {"1", request{"posix-rename", changes, command((*server).posixRename)}},
	"hardlink@openssh.com":           {"1", request{"hardlink", changes, command((*server).hardlink)}},
	"fsync@openssh.com":              {"1", request{"fsync", changes, command((*server).fsync)}},
	"lsetstat@openssh.com":           {"1", request{"lsetstat", changes, command((*server).lsetstat)}},
	"copy-data":                      {"1", request{"copy-data", changes, command((*server).copyData)}},
	"statvfs@openssh.com":            {"2", request{"statvfs", looks, query((*server).statvfs)}},
	"fstatvfs@openssh.com":           {"2", request{"fstatvfs", looks, query((*server).fstatvfs)}},
	"expand-path@openssh.com":        {"1", request{"expand-path", looks, query((*server).expandPath)}},
	"home-directory":                 {"1", request{"home-directory", looks, query((*server).homeDirectory)}},
	"users-groups-by-id@openssh.com": {"1", request{"users-groups-by-id", looks, query((*server).namesByID)}},
	"limits@openssh.com":             {"1", request{"limits", looks, limits}},
}

// versionReply leaves out the extensions that would be refused, so that clients do without them.
func (s *server) versionReply() reply {
	r := newReply(fxpVersion)
	for _, name := range slices.Sorted(maps.Keys(extensions)) {
		if extension := extensions[name]; s.options.permit(extension.request) {
			r = r.string(name).string(extension.version)
		}
	}
	return r
}

type extendedArgs struct {
	Name string
	Args []byte `ssh:"rest"`
}

// limits lets a client move maxData bytes per request where it would otherwise move 32 KiB.
func limits(*server, []byte) (reply, error) {
	return newReply(fxpExtendedReply).uint64(maxPacket).uint64(maxData).uint64(maxData).uint64(maxHandles), nil
}

func (s *server) fsync(args handleArgs) error {
	h, err := s.handle(args.Handle)
	if err != nil {
		return err
	}
	return h.file.Sync()
}

func (s *server) statvfs(args pathArgs) (reply, error) {
	file, err := s.files.OpenFile(args.Path, os.O_RDONLY|neverBlock, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return fileSystemReply(file)
}

func (s *server) fstatvfs(args handleArgs) (reply, error) {
	h, err := s.handle(args.Handle)
	if err != nil {
		return nil, err
	}
	return fileSystemReply(h.file)
}

func fileSystemReply(file *os.File) (reply, error) {
	const (
		readOnly = 1 // the same bit in the protocol, on Linux and on macOS
		noID     = 0
		maxName  = 255
	)
	var stat unix.Statfs_t
	if err := unix.Fstatfs(int(file.Fd()), &stat); err != nil {
		return nil, err
	}
	return newReply(fxpExtendedReply).
		uint64(uint64(stat.Bsize)).uint64(uint64(stat.Bsize)).
		uint64(stat.Blocks).uint64(stat.Bfree).uint64(stat.Bavail).
		uint64(stat.Files).uint64(stat.Ffree).uint64(stat.Ffree).
		uint64(noID).uint64(uint64(stat.Flags) & readOnly).uint64(maxName), nil
}

// expandPath is realpath for a path that may begin with ~ or ~user.
func (s *server) expandPath(args pathArgs) (reply, error) {
	tail, ok := strings.CutPrefix(args.Path, "~")
	if !ok {
		return s.realpath(args)
	}
	name, rest, _ := strings.Cut(tail, "/")
	home := s.files.Home()
	if name != "" {
		account, err := user.Lookup(name)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", fs.ErrNotExist, err)
		}
		home = account.HomeDir
	}
	return s.realpath(pathArgs{home + "/" + rest})
}

type userArgs struct{ Name string }

func (s *server) homeDirectory(args userArgs) (reply, error) {
	return s.expandPath(pathArgs{"~" + args.Name})
}

type idArgs struct{ Users, Groups []byte }

func (s *server) namesByID(args idArgs) (reply, error) {
	if len(args.Users)+len(args.Groups) > 4*maxCachedNames {
		return nil, fmt.Errorf("too many ids: the limit is %d", maxCachedNames)
	}
	list := func(ids cryptobyte.String, cache nameCache) string {
		var names reply
		for id := uint32(0); ids.ReadUint32(&id); {
			names = names.string(cache.name(id))
		}
		return string(names)
	}
	return newReply(fxpExtendedReply).string(list(args.Users, s.names.users)).string(list(args.Groups, s.names.groups)), nil
}

type copyArgs struct {
	From       string
	FromOffset uint64
	Length     uint64 // 0 means up to the end
	To         string
	ToOffset   uint64
}

func (s *server) copyData(args copyArgs) error {
	from, err := s.handle(args.From)
	if err != nil {
		return err
	}
	to, err := s.handle(args.To)
	if err != nil {
		return err
	}
	// Stopping at the present size ends the copy of a device, or of a file onto its own tail.
	info, err := from.file.Stat()
	if err != nil {
		return err
	}
	size := uint64(info.Size())
	length := size - min(args.FromOffset, size)
	if args.Length > length {
		return io.EOF
	}
	if args.Length > 0 {
		length = args.Length
	}
	n, err := io.Copy(io.NewOffsetWriter(to, int64(args.ToOffset)),
		io.NewSectionReader(from.file, int64(args.FromOffset), int64(length)))
	from.read += n
	return err
}
