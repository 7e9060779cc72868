package integration

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

// A smallDisk is a file system of 2 MiB under a server's state directory, in mounts that outlast the server.
type smallDisk struct {
	t      *testing.T
	server *harness.Server
	holder int // a process in those mounts
}

// mountSmallDisk makes the server, and its command-line clients, run on such a disk.
func mountSmallDisk(t *testing.T, server *harness.Server) *smallDisk {
	t.Helper()
	if exec.Command("unshare", "-rm", "true").Run() != nil {
		t.Skip("this system does not allow user namespaces")
	}
	holder := exec.Command("unshare", "-rm", "sh", "-c", `mount -t tmpfs -o size=2m,mode=700 tmpfs "$0" && echo >mounted && exec sleep 100000`, server.StateDir)
	holder.Dir = server.Home
	harness.Background(t, holder)
	readHomeFile(t, server, "mounted")
	disk := &smallDisk{t: t, server: server, holder: holder.Process.Pid}

	wrapper := filepath.Join(server.Home, "panemux")
	script := fmt.Sprintf("#!/bin/sh\nexec nsenter -t %d -U -m --preserve-credentials --wdns=\"$PWD\" '%s' \"$@\"\n", disk.holder, server.Binary)
	// Written by a child: a file that this process had open could be busy in one that another test forks.
	harness.Output(t, exec.Command("sh", "-c", `printf %s "$1" >"$0" && chmod +x "$0"`, wrapper, script))
	binary := server.Binary
	server.Binary = wrapper
	t.Cleanup(func() {
		server.Do("stop", "--close-sessions")
		server.Binary = binary
	})
	return disk
}

// fill takes all the room that is free.
func (d *smallDisk) fill() {
	d.t.Helper()
	filler, err := os.OpenFile(d.filler(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	harness.Check(d.t, err)
	defer filler.Close()
	if _, err := filler.Write(make([]byte, 4<<20)); !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatalf("the disk did not fill: %v", err)
	}
}

func (d *smallDisk) free() { harness.Check(d.t, os.RemoveAll(d.filler())) }

func (d *smallDisk) filler() string {
	return filepath.Join("/proc", strconv.Itoa(d.holder), "root", d.server.StateDir, "filler")
}

func TestRemovalOnAFullDiskLasts(t *testing.T) {
	t.Parallel()
	server := harness.Prepare(t)
	disk := mountSmallDisk(t, server)
	server.Start()
	key := filepath.Join(server.Home, "ann")
	server.Do("key", "add", "ann", strings.TrimSpace(harness.NewKey(t, key)))
	server.Do("token", "add", "ci")
	var share struct{ ID string }
	harness.Check(t, json.Unmarshal([]byte(server.Do("share", server.New("--", "cat"), "--json")), &share))

	for _, removal := range [][]string{{"token", "remove", "ci"}, {"key", "remove", "ann"}, {"revoke", share.ID}} {
		disk.fill()
		server.Do(removal...)
	}
	server.Signal(syscall.SIGKILL)
	disk.free()
	server.Start()
	if left := server.Do("token", "list") + server.Do("key", "list") + server.Do("shares"); regexp.MustCompile(`\b(ci|ann|` + share.ID + `)\b`).MatchString(left) {
		t.Errorf("something came back:\n%s", left)
	}
}
