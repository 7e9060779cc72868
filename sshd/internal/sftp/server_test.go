package sftp

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	client "github.com/pkg/sftp"

	"github.com/panemux/panemux/internal/files"
)

// The client is github.com/pkg/sftp's, an outside judge of the wire format.
func connect(t *testing.T, files FS) *client.Client {
	t.Helper()
	ours, theirs := net.Pipe()
	served := make(chan error)
	go func() {
		err := Serve(ours, files, Options{}, func(string) {})
		ours.Close()
		served <- err
	}()
	c := must(client.NewClientPipe(theirs, theirs, client.UseConcurrentWrites(true)))(t)
	t.Cleanup(func() {
		c.Close()
		check(t, <-served)
	})
	return c
}

func connectHome(t *testing.T) (c *client.Client, home string) {
	t.Helper()
	home = must(filepath.EvalSymlinks(t.TempDir()))(t)
	return connect(t, files.Host(home)), home
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func TestAppendKeepsOrderAndIgnoresOffsets(t *testing.T) {
	c, home := connectHome(t)
	check(t, os.WriteFile(home+"/log", []byte("start"), 0o600))
	data := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(data)

	file := must(c.OpenFile("log", os.O_WRONLY|os.O_APPEND))(t)
	must(file.ReadFrom(bytes.NewReader(data)))(t) // many writes in flight, from offset 0
	check(t, file.Close())

	var back bytes.Buffer
	must(must(c.Open("log"))(t).WriteTo(&back))(t)
	if !bytes.Equal(back.Bytes(), append([]byte("start"), data...)) {
		t.Errorf("read back %d bytes that differ from what was appended", back.Len())
	}
}

func TestOnlyPosixRenameReplaces(t *testing.T) {
	c, home := connectHome(t)
	check(t, os.WriteFile(home+"/a", []byte("a"), 0o600))
	check(t, os.WriteFile(home+"/b", []byte("b"), 0o600))
	if c.Rename("a", "b") == nil {
		t.Error("rename replaced a file")
	}
	expect(t, "b", string(must(os.ReadFile(home+"/b"))(t)), "b")
	check(t, c.PosixRename("a", "b"))
	expect(t, "b", string(must(os.ReadFile(home+"/b"))(t)), "a")
}

func TestLinks(t *testing.T) {
	c, home := connectHome(t)
	check(t, c.Mkdir("dir"))
	check(t, os.WriteFile(home+"/file", nil, 0o600))
	check(t, c.Symlink("../file", "dir/soft"))
	check(t, c.Link("file", "dir/hard"))

	expect(t, "the stored target", must(os.Readlink(home+"/dir/soft"))(t), "../file")
	expect(t, "the reported target", must(c.ReadLink("dir/soft"))(t), "../file")
	expect(t, "the link's type", must(c.Lstat("dir/soft"))(t).Mode().Type(), fs.ModeSymlink)
	expect(t, "the real path", must(c.RealPath("dir/soft"))(t), home+"/file")
	expect(t, "the real path of a new name", must(c.RealPath("dir/new"))(t), home+"/dir/new")
	expect(t, "being one file", os.SameFile(must(os.Stat(home+"/file"))(t), must(os.Stat(home+"/dir/hard"))(t)), true)
}

func TestHandleFollowsItsFile(t *testing.T) {
	c, home := connectHome(t)
	file := must(c.Create("before"))(t)
	check(t, os.Rename(home+"/before", home+"/after"))
	check(t, file.Truncate(7))
	check(t, file.Chmod(0o640))
	check(t, file.Sync())
	info := must(os.Stat(home + "/after"))(t)
	expect(t, "the size", info.Size(), 7)
	expect(t, "the mode", info.Mode(), 0o640)
}

func TestAttributesRoundTrip(t *testing.T) {
	c, _ := connectHome(t)
	accessed, modified := time.Unix(1e9, 0), time.Unix(12e8, 0)
	check(t, c.Mkdir("dir"))
	check(t, c.Chmod("dir", 0o750|fs.ModeSticky))
	check(t, c.Chtimes("dir", accessed, modified))
	info := must(c.Stat("dir"))(t)
	expect(t, "the mode", info.Mode(), 0o750|fs.ModeSticky|fs.ModeDir)
	expect(t, "the modification time", info.ModTime(), modified)
	expect(t, "the access time", info.Sys().(*client.FileStat).AccessTime(), accessed)
	expect(t, "having space", must(c.StatVFS("dir"))(t).TotalSpace() > 0, true)
}

func TestLongListing(t *testing.T) {
	c, home := connectHome(t)
	const files = 2*entriesPerReply + 1
	for i := range files {
		check(t, os.WriteFile(fmt.Sprintf("%s/é %d", home, i), nil, 0o600))
	}
	expect(t, "the number of entries", len(must(c.ReadDir("."))(t)), files)
}

func TestHandlesAreLimited(t *testing.T) {
	c, home := connectHome(t)
	check(t, os.WriteFile(home+"/file", nil, 0o600))
	var last *client.File
	for range maxHandles {
		last = must(c.Open("file"))(t)
	}
	if _, err := c.Open("file"); err == nil || !strings.Contains(err.Error(), "too many open files") {
		t.Fatalf("one more handle: %v", err)
	}
	check(t, last.Close())
	must(c.Open("file"))(t)
}

func TestFIFODoesNotBlock(t *testing.T) {
	c, home := connectHome(t)
	check(t, syscall.Mkfifo(home+"/fifo", 0o600))
	if _, err := must(c.Open("fifo"))(t).Read(make([]byte, 1)); err == nil {
		t.Error("read from a FIFO without a writer")
	}
}

func TestConfinedFilesStayConfined(t *testing.T) {
	outside := must(filepath.EvalSymlinks(t.TempDir()))(t)
	check(t, os.Mkdir(outside+"/work", 0o700))
	check(t, os.WriteFile(outside+"/secret", nil, 0o600))
	c := connect(t, files.Confine(outside+"/work", nil))
	check(t, c.Symlink("../secret", "link"))
	for _, path := range []string{"../secret", outside + "/secret", "link"} {
		if _, err := c.Open(path); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("open %s: %v", path, err)
		}
	}
	check(t, must(c.Create("inside"))(t).Close())
	expect(t, "the number of entries", len(must(c.ReadDir("."))(t)), 2)
}

// exchange sends packets that the client above cannot, all at once and then the end of input.
func exchange(t testing.TB, home string, requests ...reply) (replies [][]byte, events []string) {
	t.Helper()
	return exchangeWith(t, files.Host(home), Options{}, requests...)
}

func exchangeWith(t testing.TB, fsys FS, options Options, requests ...reply) (replies [][]byte, events []string) {
	t.Helper()
	var in, out bytes.Buffer
	for id, request := range requests {
		in.Write(request.seal(uint32(id)))
	}
	check(t, Serve(duplex{&in, &out}, fsys, options, func(event string) { events = append(events, event) }))
	for out.Len() > 0 {
		replies = append(replies, out.Next(int(binary.BigEndian.Uint32(out.Next(lengthSize)))))
	}
	if len(replies) != len(requests) {
		t.Fatalf("%d replies to %d requests", len(replies), len(requests))
	}
	return replies, events
}

type duplex struct {
	io.Reader
	io.Writer
}

func TestCreationModesAndAudit(t *testing.T) {
	home := t.TempDir()
	_, events := exchange(t, home,
		newReply(fxpMkdir).string("dir").uint32(attrMode).uint32(0o700),
		newReply(fxpOpen).string("dir/key").uint32(openWrite|openCreate).uint32(attrMode).uint32(0o400),
		newReply(fxpWrite).string("1").uint64(0).string("abc"),
	) // never closed, as when a client is cut off
	expect(t, "the directory's mode", must(os.Stat(home+"/dir"))(t).Mode().Perm(), 0o700)
	expect(t, "the file's mode", must(os.Stat(home+"/dir/key"))(t).Mode().Perm(), 0o400)
	if want := []string{"wrote 3 bytes to dir/key"}; !slices.Equal(events, want) {
		t.Errorf("audited %q, want %q", events, want)
	}
}

func TestReadsAreAsLongAsAdvertised(t *testing.T) {
	home := t.TempDir()
	check(t, os.WriteFile(home+"/file", make([]byte, 1<<20), 0o600))
	replies, _ := exchange(t, home,
		newReply(fxpOpen).string("file").uint32(openRead).uint32(0),
		newReply(fxpRead).string("1").uint64(0).uint32(1<<32-1))
	expect(t, "the length read", binary.BigEndian.Uint32(replies[1][packetHeader:]), maxData)
}

func TestBadRequestsGetAStatus(t *testing.T) {
	home := t.TempDir()
	check(t, os.Mkdir(home+"/dir", 0o700))
	check(t, os.WriteFile(home+"/file", []byte("kept"), 0o600))
	for name, test := range map[string]struct {
		request reply
		want    uint32
	}{
		"unknown type":          {newReply(99), statusUnsupported},
		"unknown extension":     {newReply(fxpExtended).string("nothing@example.com"), statusUnsupported},
		"no arguments":          {newReply(fxpStat), statusBadMessage},
		"surplus bytes":         {newReply(fxpStat).string("missing").uint32(0), statusNoSuchFile},
		"overlong string":       {newReply(fxpStat).uint32(1<<32 - 1), statusBadMessage},
		"attributes cut short":  {newReply(fxpOpen).string("file").uint32(openWrite | openTruncate).uint32(attrSize), statusBadMessage},
		"unknown handle":        {newReply(fxpRead).string("7").uint64(0).uint32(1), statusFailure},
		"missing file":          {newReply(fxpStat).string("missing"), statusNoSuchFile},
		"remove of a directory": {newReply(fxpRemove).string("dir"), statusFailure},
		"rmdir of a file":       {newReply(fxpRmdir).string("file"), statusNoSuchFile},
	} {
		replies, _ := exchange(t, home, test.request)
		expect(t, "the status for "+name, binary.BigEndian.Uint32(replies[0][packetHeader:]), test.want)
	}
	expect(t, "the file", string(must(os.ReadFile(home+"/file"))(t)), "kept")
	must(os.Stat(home + "/dir"))(t)
}

func TestBrokenFramingEndsTheSession(t *testing.T) {
	for _, input := range []string{"\xff\xff\xff\xff", "\x00\x00\x00\x01x", "\x00\x00\x00\x09", "\x00\x00"} {
		if Serve(duplex{strings.NewReader(input), io.Discard}, files.Host(t.TempDir()), Options{}, nil) == nil {
			t.Errorf("no error for %q", input)
		}
	}
}

func TestModeString(t *testing.T) {
	for mode, want := range map[fs.FileMode]string{
		0o644:                                     "-rw-r--r--",
		0o777 | fs.ModeSymlink:                    "lrwxrwxrwx",
		0o777 | fs.ModeDir | fs.ModeSticky:        "drwxrwxrwt",
		0o744 | fs.ModeSetuid | fs.ModeSetgid:     "-rwsr-Sr--",
		0o666 | fs.ModeDevice | fs.ModeCharDevice: "crw-rw-rw-",
	} {
		expect(t, "the text", modeString(mode), want)
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add([]byte(newReply(fxpOpen).string("file").uint32(openWrite | openCreate).uint32(attrMode).uint32(0o600)[lengthSize:]))
	f.Add([]byte(newReply(fxpRead).string("1").uint64(0).uint32(10)[lengthSize:]))
	f.Add([]byte(newReply(fxpFsetstat).string("1").uint32(attrTimes).uint32(1).uint32(2)[lengthSize:]))
	f.Add([]byte(newReply(fxpExtended).string("copy-data").string("1").uint64(0).uint64(0).string("1").uint64(1)[lengthSize:]))
	home := must(filepath.EvalSymlinks(f.TempDir()))(f)
	f.Fuzz(func(t *testing.T, packet []byte) {
		if len(packet) < packetHeader {
			return
		}
		s := &server{files: files.Confine(home, nil), audit: func(string) {}, handles: map[string]*handle{}, names: newOwnerNames()}
		defer s.closeHandles()
		_, _ = s.open(openArgs{Path: "open", Flags: openRead | openWrite | openCreate | openTruncate, Attrs: make([]byte, 4)})
		answer := s.answer(packet)
		expect(t, "the reply's length", int(binary.BigEndian.Uint32(answer)), len(answer)-lengthSize)
	})
}
