// Package keeper is the process that outlives the server, and the server's link to it.
//
// The keeper is the parent of every session's program. It holds a copy of each PTY master and
// journal, and keeps exit statuses. While a server is connected the server reads the PTYs;
// otherwise the keeper does, straight into the journals, and from there into the archive.
package keeper

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/panemux/panemux/internal/archive"
	"github.com/panemux/panemux/internal/sys/pty"
)

// A keeper may be years older than its server, so the protocol only grows: kinds and fields
// are added, never changed, and unknown ones are skipped.
const protocolVersion = 3

// mendingVersion is the first in which a keeper makes its socket again if that is deleted.
const mendingVersion = 2

// A message is a 4-byte big-endian length and that much JSON. Descriptors ride on its first byte.
const (
	maxMessageSize = 8 << 20 // above the kernel's limit on a program's arguments and environment
	maxFiles       = 4
)

const (
	// From the keeper.
	kindHeld    = "held"    // ID, PID, perhaps Status; master and journal. One per program, on connecting.
	kindReady   = "ready"   // Version, PID, perhaps the last server's Archive. Follows the last "held"; the server may now read.
	kindStarted = "started" // ID, and PID or Error.
	kindExited  = "exited"  // ID, Status.

	// From the server.
	kindStart  = "start"  // ID, Command; master, journal and slave, and any standard input that Command has.
	kindAdopt  = "adopt"  // ID, PID, perhaps Status; master and journal. A dead keeper's program.
	kindForget = "forget" // ID.
	kindLimits = "limits" // Archive. On connecting; a keeper before version 3 skips it, and archives nothing.
)

type message struct {
	Kind    string   `json:"kind"`
	Version int      `json:"version,omitempty"`
	ID      string   `json:"id,omitempty"`
	PID     int      `json:"pid,omitempty"`
	Status  *int     `json:"status,omitempty"`
	Error   string   `json:"error,omitempty"`
	Command *command `json:"command,omitempty"`
	// ExitedAt comes with Status, except from a keeper of version 1.
	ExitedAt time.Time      `json:"exited_at,omitzero"`
	Archive  archive.Limits `json:"archive,omitzero"`

	// files holds fewer than were sent if the receiver has run out of descriptors.
	files []*os.File
}

func send(conn *net.UnixConn, m message) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	if len(body) > maxMessageSize {
		return unix.E2BIG // The keeper would hang up.
	}
	var rights []byte
	if len(m.files) > 0 {
		fds := make([]int, len(m.files))
		for i, file := range m.files {
			// The sender keeps the files open until send returns.
			if err := pty.Control(file, func(fd int) error { fds[i] = fd; return nil }); err != nil {
				return err
			}
		}
		rights = unix.UnixRights(fds...)
	}
	packet := append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
	n, _, err := conn.WriteMsgUnix(packet, rights, nil)
	if err == nil && n < len(packet) {
		_, err = conn.Write(packet[n:])
	}
	return err
}

func receive(conn *net.UnixConn) (message, error) {
	var first [1]byte
	control := make([]byte, unix.CmsgSpace(4*maxFiles))
	n, controlSize, _, _, err := conn.ReadMsgUnix(first[:], control)
	if err != nil {
		return message{}, err
	}
	files := parseFiles(control[:controlSize])
	m, err := decode(io.MultiReader(bytes.NewReader(first[:n]), conn))
	if err != nil {
		closeAll(files)
		return message{}, err
	}
	m.files = files
	return m, nil
}

// decode reads one message and not a byte more, which could carry the next one's descriptors.
func decode(r io.Reader) (message, error) {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return message{}, err
	}
	if size > maxMessageSize {
		return message{}, fmt.Errorf("a keeper message of %d bytes is over the limit of %d", size, maxMessageSize)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(r, body); err != nil {
		return message{}, err
	}
	var m message
	if err := json.Unmarshal(body, &m); err != nil {
		return message{}, fmt.Errorf("malformed keeper message: %w", err)
	}
	if (m.Kind == kindStart && m.Command == nil) || (m.Kind == kindExited && m.Status == nil) {
		return message{}, errors.New("incomplete keeper message: " + m.Kind)
	}
	return m, nil
}

func parseFiles(control []byte) []*os.File {
	var files []*os.File
	parts, _ := unix.ParseSocketControlMessage(control) // The kernel wrote it.
	for _, part := range parts {
		fds, _ := unix.ParseUnixRights(&part)
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "held"))
		}
	}
	return files
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}
