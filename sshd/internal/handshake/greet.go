// Package handshake chooses the algorithms and host keys that a client is offered.
//
// In SSH the client picks its own favourite among those on offer. If all were offered at once, OpenSSH would
// take a cipher that is several times slower here, and Go's client a host key that it has not seen before.
// So the server reads the client's lists before it sends its own, and adds second choices only where it must.
package handshake

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"time"

	"golang.org/x/crypto/ssh"
)

const (
	// listsPatience is how long a client has to send its lists. One that waits for ours first is held up that long.
	listsPatience = 2 * time.Second
	// maxOpening is the version line and the largest packet that RFC 4253 requires us to take.
	maxOpening = 255 + 35000
)

// Abilities are the lists in a client's first packet (RFC 4253, section 7.1). The zero value stands for unknown ones.
type Abilities struct {
	Cookie                 [16]byte `sshtype:"20"`
	KeyExchanges, HostKeys []string
	Ciphers, CiphersBack   []string
	MACs, MACsBack         []string
	Rest                   []byte `ssh:"rest"`
}

// Greet sends the server's version line, and looks at what the client answers. The connection that it
// returns is for a library to start afresh on: it has the answer still to be read, and drops the line when
// it is sent again. Whatever goes wrong here is left for that library to meet and report.
func Greet(socket net.Conn, versionLine string) (net.Conn, Abilities) {
	var heard bytes.Buffer
	_, _ = io.WriteString(socket, versionLine)
	abilities := readAbilities(socket, bufio.NewReader(io.TeeReader(io.LimitReader(socket, maxOpening), &heard)))
	return &rewound{Conn: socket, reader: io.MultiReader(&heard, socket), sent: len(versionLine)}, abilities
}

func readAbilities(socket net.Conn, r *bufio.Reader) Abilities {
	if _, err := r.ReadSlice('\n'); err != nil {
		return Abilities{}
	}
	_ = socket.SetReadDeadline(time.Now().Add(listsPatience))
	defer func() { _ = socket.SetReadDeadline(time.Time{}) }()
	var length uint32
	if binary.Read(r, binary.BigEndian, &length) != nil {
		return Abilities{}
	}
	packet, err := io.ReadAll(io.LimitReader(r, int64(length)))
	var abilities Abilities
	if err != nil || len(packet) == 0 || ssh.Unmarshal(packet[1:], &abilities) != nil { // the first byte counts the padding
		return Abilities{}
	}
	return abilities
}

// A rewound connection is at its start again.
type rewound struct {
	net.Conn
	reader io.Reader
	sent   int // bytes to come that the client already has
}

func (r *rewound) Read(p []byte) (int, error) { return r.reader.Read(p) }

func (r *rewound) Write(p []byte) (int, error) {
	if r.sent == 0 {
		return r.Conn.Write(p)
	}
	dropped := min(r.sent, len(p))
	r.sent -= dropped
	n, err := r.Conn.Write(p[dropped:])
	return dropped + n, err
}
