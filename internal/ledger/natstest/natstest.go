// Package natstest runs a real nats-server for a test.
package natstest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/panemux/panemux/internal/sys/porttest"
)

// A Server has JetStream, and listens on loopback.
type Server struct {
	Address string // a host and port, the same in every run
	Dir     string // has its store

	t        testing.TB
	settings string
	process  *exec.Cmd
}

// Start runs a server until the test ends. Settings are more lines for its configuration.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	s := &Server{t: t, Address: porttest.Address(t), Dir: t.TempDir(), settings: strings.Join(settings, "\n")}
	t.Cleanup(s.Kill)
	s.StartAgain()
	return s
}

// URL is what a client dials.
func (s *Server) URL() string { return "nats://" + s.Address }

// StartAgain is for after Kill.
func (s *Server) StartAgain() {
	s.t.Helper()
	path := filepath.Join(s.Dir, "nats.conf")
	text := fmt.Sprintf("listen: %q\njetstream { store_dir: %q }\n%s\n", s.Address, s.Dir, s.settings)
	s.check(os.WriteFile(path, []byte(text), 0o600))
	program, err := exec.LookPath("nats-server")
	if err != nil {
		program = "/usr/sbin/nats-server" // where Debian has it
	}
	process := exec.Command(program, "-c", path)
	log, err := process.StderrPipe()
	s.check(err)
	s.check(process.Start())
	s.process = process
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); said = append(said, lines.Text()) {
		if strings.Contains(lines.Text(), "Listening for client connections on ") {
			go io.Copy(io.Discard, log) //nolint:errcheck // It ends with the process.
			return
		}
	}
	s.t.Fatalf("nats-server did not start:\n%s", strings.Join(said, "\n"))
}

// Signal sends one that does not end the server.
func (s *Server) Signal(signal syscall.Signal) {
	s.t.Helper()
	s.check(s.process.Process.Signal(signal))
}

// Kill ends the server at once.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
		s.process = nil
	}
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
