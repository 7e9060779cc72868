//go:build slow && linux

package integration

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/panemux/panemux/integration/internal/harness"
)

// An otherClient is not OpenSSH. With its default settings, its script logs in on $PORT with "key", prints the
// output of `echo ran`, sends "file" to $R and fetches it as "back". Its program, if it needs one, is in $CLIENTS.
type otherClient struct {
	name, keyType, script string
}

const (
	jschScript = `java -cp /usr/share/java/jsch.jar $CLIENTS/JSchClient.java`
	// Curl runs no commands, but for SFTP's own.
	curlScript = `
		curl="curl -sSk -u me: --key key --pubkey key.pub"
		$curl -T file -Q "mkdir $R/ran" sftp://127.0.0.1:$PORT$R/; $curl -o back scp://127.0.0.1:$PORT$R/file
		cd $R; ls -d ran`
)

var otherClients = []otherClient{
	{"paramiko", "ed25519", `/usr/bin/python3 -W ignore $CLIENTS/paramiko_client.py`},
	{"paramiko with RSA", "rsa", `/usr/bin/python3 -W ignore $CLIENTS/paramiko_client.py`},
	{"asyncssh", "ed25519", `/usr/bin/python3 -W ignore $CLIENTS/asyncssh_client.py`},
	{"Net::SSH", "ecdsa", `ruby -W0 $CLIENTS/net_ssh_client.rb`},
	{"JSch", "ecdsa", jschScript},
	{"libssh", "ed25519", `gcc -o client $CLIENTS/libssh_client.c -lssh; ./client`},
	{"libssh2", "ed25519", `/usr/bin/perl $CLIENTS/libssh2_client.pl`},
	{"curl", "ed25519", curlScript},
	{"dbclient", "ed25519", `
		dropbearconvert openssh dropbear key key.db 2>log
		db="dbclient -y -y -i key.db -p $PORT 127.0.0.1"
		$db echo ran 2>log; $db "cat >$R/file" <file 2>log; $db cat $R/file >back 2>log`},
	{"PuTTY", "ed25519", `
		puttygen key -o key.ppk
		options="-batch -i key.ppk -P $PORT -l me -hostkey $HOST_KEY"
		plink $options 127.0.0.1 echo ran; pscp -q $options file 127.0.0.1:$R; pscp -q $options 127.0.0.1:$R/file back`},
	{"rclone", "ed25519", `
		echo "[127.0.0.1]:$PORT $(ssh-keygen -y -f $STATE/host_key)" >known
		box=:sftp,host=127.0.0.1,port=$PORT,key_file=key,known_hosts_file=known:$R
		rclone -q copy file $box; rclone -q copyto $box/file back
		[ "$(rclone -q md5sum $box)" = "$(md5sum file)" ] && echo ran # it runs md5sum on the server`},
	{"lftp", "ed25519", `lftp -c "open -u me, sftp://box; cd $R; put file; get file -o back; mkdir ran; cls -d ran" 2>log | tr -d /`},
	{"mosh", "ed25519", `
		scp file box:$R
		script -qec "stty rows 24 cols 80; mosh --experimental-remote-ip=remote box -- sh -c 'cp $R/file $PWD/back; echo ran'" log >screen
		grep -o -m 1 ran screen`},
}

// run checks that the client's script does all its work on s.
func (o otherClient) run(t *testing.T, s *harness.Server) {
	c := o.prepare(t, s)
	expectWords(t, c.run(o.script), "ran")
	c.run(`cmp file $R/file; cmp file back`)
}

func (o otherClient) prepare(t *testing.T, s *harness.Server) *sshClient {
	c := sshDoorOf(s).client(t)
	programs, err := filepath.Abs("testdata/clients")
	harness.Check(t, err)
	_, hostKey, _ := strings.Cut(s.Banner, "Host key:")
	c.env = append(c.env, "CLIENTS="+programs, "PORT="+c.port, "STATE="+s.StateDir, "HOST_KEY="+strings.Fields(hostKey)[0])
	c.run(`
		head -c 3000000 /dev/urandom >file
		ssh-keygen -q -N '' -m PEM -t ` + o.keyType + ` -f key
		ssh box key add client <key.pub`)
	return c
}

func TestOtherSSHClientsNeedNoFlag(t *testing.T) {
	for _, client := range otherClients {
		t.Run(client.name, func(t *testing.T) {
			t.Parallel()
			client.run(t, harness.Start(t))
		})
	}
}

func TestSSHClientsThatSignWithSHA1NeedTheFlag(t *testing.T) {
	client := otherClient{"JSch", "rsa", jschScript}
	strict := harness.Start(t)
	if result := harness.Run(t, client.prepare(t, strict).command(client.script)); result.Status == 0 {
		t.Error("logged in with SHA-1")
	}
	harness.Eventually(t, func() error {
		if !strings.Contains(strict.Log(), "--ssh-allow-sha1") {
			return errors.New("the log does not name the flag")
		}
		return nil
	})
	client.run(t, harness.Start(t, "--ssh-allow-sha1"))
	otherClient{"curl", "rsa", curlScript}.run(t, harness.Start(t, "--ssh-allow-sha1"))
}

func TestSSHFSMountsTheServer(t *testing.T) {
	fuse, err := os.OpenFile("/dev/fuse", os.O_RDWR, 0)
	if err != nil {
		t.Skipf("this account cannot use FUSE: %v", err)
	}
	fuse.Close()
	otherClient{"sshfs", "ed25519", `
		mkdir mount; sshfs box:$R mount; trap 'fusermount3 -u mount' EXIT
		cp file mount; ln -s file mount/link; cp $R/link back; ssh box echo ran`}.run(t, harness.Start(t))
}
