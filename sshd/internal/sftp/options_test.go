package sftp

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panemux/panemux/internal/files"
)

func parse(t *testing.T, line string) Options {
	t.Helper()
	return must(ParseOptions(strings.Fields(line), "/home/a"))(t)
}

func statusOf(packet []byte) uint32 { return binary.BigEndian.Uint32(packet[packetHeader:]) }

func TestOptionsAreReadAsByGetopt(t *testing.T) {
	for line, want := range map[string]string{
		"-R -d /srv": "/srv", "-Rd/srv": "/srv", "-l INFO -eRd %d/in%%": "/home/a/in%", "-d ~/in -R": "/home/a/in",
	} {
		options := parse(t, line)
		expect(t, "the directory of "+line, options.Dir, want)
		expect(t, "being read-only with "+line, options.readOnly, true)
	}
	for _, line := range []string{"-x", "-d", "R", "-", "-u 8", "-u 1000", "--read-only"} {
		if _, err := ParseOptions(strings.Fields(line), "/"); err == nil {
			t.Errorf("no error for %q", line)
		}
	}
}

func TestReadOnlyRefusesEveryChange(t *testing.T) {
	home := t.TempDir()
	check(t, os.WriteFile(home+"/file", []byte("kept"), 0o600))
	check(t, os.Mkdir(home+"/dir", 0o700))
	extended := func(name string) reply { return newReply(fxpExtended).string(name) }
	replies, _ := exchangeWith(t, files.Host(home), parse(t, "-R"),
		newReply(fxpOpen).string("file").uint32(openRead).uint32(0),
		newReply(fxpRead).string("1").uint64(0).uint32(4),
		newReply(fxpOpen).string("file").uint32(openWrite).uint32(0),
		newReply(fxpOpen).string("file").uint32(openRead|openTruncate).uint32(0),
		newReply(fxpOpen).string("new").uint32(openRead|openCreate).uint32(0),
		newReply(fxpWrite).string("1").uint64(0).string("x"),
		newReply(fxpSetstat).string("file").uint32(attrSize).uint64(0),
		newReply(fxpFsetstat).string("1").uint32(attrMode).uint32(0),
		newReply(fxpRemove).string("file"),
		newReply(fxpMkdir).string("new").uint32(0),
		newReply(fxpRmdir).string("dir"),
		newReply(fxpRename).string("file").string("new"),
		newReply(fxpSymlink).string("file").string("new"),
		extended("posix-rename@openssh.com").string("file").string("new"),
		extended("hardlink@openssh.com").string("file").string("new"),
		extended("lsetstat@openssh.com").string("file").uint32(attrMode).uint32(0),
		extended("copy-data").string("1").uint64(0).uint64(0).string("1").uint64(4),
	)
	expect(t, "reading", strings.HasSuffix(string(replies[1]), "kept"), true)
	for i, packet := range replies[2:] {
		if packet[0] != fxpStatus || statusOf(packet) != statusDenied {
			t.Errorf("change %d got %q", i, packet)
		}
	}
}

func TestRequestsAreAllowedAndDeniedByName(t *testing.T) {
	for line, want := range map[string]uint32{
		"-P remove,mk*": statusDenied, "-P remove": statusOK, "-p open,mkdir": statusOK, "-p open": statusDenied, "-p mkdir -P mkdir": statusDenied,
	} {
		replies, _ := exchangeWith(t, files.Host(t.TempDir()), parse(t, line), newReply(fxpMkdir).string("dir").uint32(0))
		expect(t, "the status under "+line, statusOf(replies[0]), want)
	}
}

func TestUmaskReplacesTheServersOwn(t *testing.T) {
	home := t.TempDir()
	check(t, os.WriteFile(home+"/old", nil, 0o600))
	exchangeWith(t, files.Host(home), parse(t, "-u 007"),
		newReply(fxpMkdir).string("dir").uint32(0),
		newReply(fxpOpen).string("new").uint32(openWrite|openCreate).uint32(0),
		newReply(fxpOpen).string("old").uint32(openWrite|openCreate).uint32(0))
	for name, want := range map[string]fs.FileMode{"dir": 0o770, "new": 0o660, "old": 0o600} {
		expect(t, "the mode of "+name, must(os.Stat(home+"/"+name))(t).Mode().Perm(), want)
	}
}

func TestLsetstatLeavesTheTargetAlone(t *testing.T) {
	home, outside := must(filepath.EvalSymlinks(t.TempDir()))(t), t.TempDir()
	check(t, os.Symlink(outside, home+"/link"))
	for when, fsys := range map[uint32]FS{1000: files.Host(home), 2000: files.Confine(home, nil)} {
		exchangeWith(t, fsys, Options{},
			newReply(fxpExtended).string("lsetstat@openssh.com").string("link").uint32(attrTimes).uint32(when).uint32(when))
		expect(t, "the link's time", must(os.Lstat(home+"/link"))(t).ModTime().Unix(), int64(when))
		expect(t, "changing the target", must(os.Stat(outside))(t).ModTime().Unix() == int64(when), false)
	}
}

func TestTheRootOfAWorkspaceListsItsDotsOnce(t *testing.T) {
	home := must(filepath.EvalSymlinks(t.TempDir()))(t)
	replies, _ := exchangeWith(t, files.Confine(home, nil), Options{},
		newReply(fxpOpendir).string("."), newReply(fxpReaddir).string("1"), newReply(fxpReaddir).string("1"))
	expect(t, "the number of entries", binary.BigEndian.Uint32(replies[1][packetHeader:]), 2)
	expect(t, "the status after them", statusOf(replies[2]), statusEOF)
}
