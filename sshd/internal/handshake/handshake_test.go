package handshake

import (
	"crypto/ed25519"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"golang.org/x/crypto/ssh"
)

func TestTheECDSAHostKeyNeverChanges(t *testing.T) {
	own, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err != nil {
		t.Fatal(err)
	}
	keys, err := HostKeys(own, Abilities{HostKeys: []string{ssh.KeyAlgoECDSA256}})
	if err != nil {
		t.Fatal(err)
	}
	if got := ssh.FingerprintSHA256(keys[1].PublicKey()); got != "SHA256:ba3j+mPyrTmSYGjE5wStMqMZn4vxc85Gab6OkMyVfT8" {
		t.Errorf("the fingerprint is %s", got)
	}
}

func TestGreetLeavesTheStreamWhole(t *testing.T) {
	const ours, theirs = "SSH-2.0-server\r\n", "SSH-2.0-client\r\n"
	ciphers := []string{"a", "b"}
	payload := append([]byte{0}, ssh.Marshal(Abilities{Ciphers: ciphers})...)
	packet := string(binary.BigEndian.AppendUint32(nil, uint32(len(payload)))) + string(payload)
	for name, c := range map[string]struct {
		opening string
		want    []string
	}{
		"lists":             {theirs + packet, ciphers},
		"waits for ours":    {theirs, nil},
		"stops halfway":     {theirs + packet[:9], nil},
		"empty packet":      {theirs + "\x00\x00\x00\x00", nil},
		"endless packet":    {theirs + strings.Repeat("\xff", 2*maxOpening), nil},
		"endless line":      {strings.Repeat("x", 2*maxOpening), nil},
		"another protocol":  {"GET / HTTP/1.1\r\nHost: x\r\n\r\n", nil},
		"a different first": {theirs + "\x00\x00\x00\x02\x00\x02", nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server, client := net.Pipe()
				received := make(chan []byte)
				go func() { _, _ = io.WriteString(client, c.opening) }()
				go func() { all, _ := io.ReadAll(client); received <- all }()

				conn, abilities := Greet(server, ours)
				if !slices.Equal(abilities.Ciphers, c.want) {
					t.Errorf("the ciphers are %q", abilities.Ciphers)
				}
				again := make([]byte, len(c.opening))
				if _, err := io.ReadFull(conn, again); err != nil || string(again) != c.opening {
					t.Errorf("read %.100q again, %v", again, err)
				}
				_, _ = io.WriteString(conn, ours[:3])
				_, _ = io.WriteString(conn, ours[3:]+"more")
				conn.Close()
				if got := string(<-received); got != ours+"more" {
					t.Errorf("the client got %q", got)
				}
			})
		})
	}
}
