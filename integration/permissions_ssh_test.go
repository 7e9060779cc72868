package integration

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/panemux/panemux/integration/internal/harness"
)

type sshVisitor struct {
	*stage
	client *ssh.Client // nil if the login was refused
	config *ssh.ClientConfig
}

func (st *stage) newSigner() (signer ssh.Signer, line string) {
	_, private, err := ed25519.GenerateKey(nil)
	harness.Check(st.t, err)
	signer, err = ssh.NewSignerFromKey(private)
	harness.Check(st.t, err)
	return signer, string(ssh.MarshalAuthorizedKey(signer.PublicKey()))
}

func byKey(enrol func(st *stage, key string)) func(*stage) visitor {
	return func(st *stage) visitor {
		signer, line := st.newSigner()
		enrol(st, line)
		return newSSHVisitor(st, "anyone", signer)
	}
}

// byCertificate logs in under the principal's name, to a server that trusts certificates for ann.
func byCertificate(principal string) func(*stage) visitor {
	return func(st *stage) visitor {
		authority, line := st.newSigner()
		authorizeLine(st.t, st.Server, `cert-authority,principals="ann" `+line)
		signer, _ := st.newSigner()
		cert := &ssh.Certificate{Key: signer.PublicKey(), CertType: ssh.UserCert, ValidPrincipals: []string{principal}, ValidBefore: ssh.CertTimeInfinity}
		cert.Extensions = map[string]string{"permit-pty": "", "permit-port-forwarding": "", "permit-agent-forwarding": ""}
		harness.Check(st.t, cert.SignCert(rand.Reader, authority))
		signer, err := ssh.NewCertSigner(cert, signer)
		harness.Check(st.t, err)
		return newSSHVisitor(st, principal, signer)
	}
}

func byUserName(token func(*stage) string) func(*stage) visitor {
	return func(st *stage) visitor { return newSSHVisitor(st, token(st)) }
}

func newSSHVisitor(st *stage, user string, signers ...ssh.Signer) *sshVisitor {
	config := &ssh.ClientConfig{User: user, Auth: []ssh.AuthMethod{ssh.PublicKeys(signers...)}, HostKeyCallback: ssh.InsecureIgnoreHostKey()}
	client, err := ssh.Dial("tcp", fmt.Sprint("127.0.0.1:", st.SSHPort), config)
	if err != nil {
		if !strings.Contains(err.Error(), "unable to authenticate") {
			st.t.Fatal(err)
		}
		return &sshVisitor{stage: st}
	}
	impatience := time.AfterFunc(harness.Patience, func() { client.Close() })
	st.t.Cleanup(func() {
		impatience.Stop()
		client.Close()
	})
	return &sshVisitor{st, client, config}
}

// byJump goes on from the hub to its host's SSH door, as ssh -J does.
func byJump(arrive func(*stage) visitor) func(*stage) visitor {
	return func(st *stage) visitor {
		atHub := arrive(st).(*sshVisitor)
		st.jumped = true
		conn, err := atHub.client.Dial("tcp", st.host+":22")
		if err != nil && sshRefusal.MatchString(err.Error()) {
			return &sshVisitor{stage: st}
		}
		harness.Check(st.t, err)
		client, channels, requests, err := ssh.NewClientConn(conn, st.host, atHub.config)
		harness.Check(st.t, err)
		return &sshVisitor{stage: st, client: ssh.NewClient(client, channels, requests)}
	}
}

// sshRefusal matches each way in which a client learns that it may not.
var sshRefusal = regexp.MustCompile(`permission denied|request denied|unknown channel type|` + forcedOutput)

func (v *sshVisitor) attempt(try func(*sshVisitor) error) outcome {
	if v.client == nil {
		return outcome{refused: true, output: "no login"}
	}
	if err := try(v); err != nil {
		return outcome{refused: sshRefusal.MatchString(err.Error()), output: err.Error()}
	}
	return outcome{worked: true}
}

func (v *sshVisitor) verb(args []string) outcome {
	var output string
	result := v.attempt(func(v *sshVisitor) (err error) {
		output, err = v.run("exec", strings.Join(args, " "), isEndless(args))
		return err
	})
	result.output += output
	return result
}

// run starts a program on a new channel, and waits for its end or, if it is endless, its first output.
func (v *sshVisitor) run(kind, text string, endless bool) (output string, err error) {
	channel, requests, err := v.client.OpenChannel("session", nil)
	if err != nil {
		return "", err
	}
	defer channel.Close()
	if granted, err := channel.SendRequest(kind, true, ssh.Marshal(struct{ Text string }{text})); !granted {
		return "", cmp.Or(err, errors.New("request denied"))
	}
	first := make([]byte, 32<<10)
	if !endless {
		_ = channel.CloseWrite() // the program may be over already
	}
	n, _ := channel.Read(first)
	if output = string(first[:n]); endless && n > 0 && !strings.Contains(output, forcedOutput) {
		go ssh.DiscardRequests(requests)
		return output, nil
	}
	exit := struct{ Status uint32 }{255}
	for request := range requests {
		if request.Type == "exit-status" {
			harness.Check(v.t, ssh.Unmarshal(request.Payload, &exit))
		}
		_ = request.Reply(false, nil)
	}
	rest, _ := io.ReadAll(io.MultiReader(channel, channel.Stderr()))
	if output += string(rest); exit.Status != 0 {
		return output, fmt.Errorf("status %d: %s", exit.Status, output)
	}
	return output, nil
}

func (v *sshVisitor) runToEnd(kind, text string) error {
	_, err := v.run(kind, text, false)
	return err
}

func (v *sshVisitor) attachAsSubsystem() error {
	_, err := v.run("subsystem", path.Base(v.values["ID"]), true)
	return err
}

func (v *sshVisitor) requestPTY() error {
	return v.requestOnChannel("pty-req", ssh.Marshal(struct {
		Term                      string
		Cols, Rows, Width, Height uint32
		Modes                     string
	}{Term: "xterm", Cols: 80, Rows: 24}))
}

func (v *sshVisitor) requestOnChannel(name string, payload []byte) error {
	session, err := v.client.NewSession()
	if err != nil {
		return err
	}
	defer session.Close()
	granted, err := session.SendRequest(name, true, payload)
	if err == nil && !granted {
		err = errors.New("request denied")
	}
	return err
}

func (v *sshVisitor) openChannel(kind string) error {
	channel, _, err := v.client.OpenChannel(kind, nil)
	return closing(channel, err)
}

func (v *sshVisitor) dialLocalDoor() error {
	return closing(v.client.Dial("unix", filepath.Join(v.machine.StateDir, "server.sock")))
}

// closing returns the error of a call that opens something, and closes what it opened.
func closing(opened io.Closer, err error) error {
	if err == nil {
		opened.Close()
	}
	return err
}
