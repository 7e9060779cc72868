package integration

import (
	"strings"
	"testing"
)

// sshCases run with the stock clients against both panemux and OpenSSH's server, and both must give want.
// A script runs in an empty directory; $R is an empty directory for the server's side, and "box" is the server.
var sshCases = []struct {
	name string
	run  func(*sshClient) string
	want string
}{
	{"streams and status", shellCase(`
		ssh box 'echo out; echo err >&2; exit 7' >out 2>err || echo $?
		cat out err`), "7 out err"},
	{"end of input", shellCase(`
		printf 'a\0b' | ssh box 'wc -c'
		ssh -n box cat`), "3"},
	{"unread input", shellCase(`head -c 9000000 /dev/zero | ssh box 'head -c 1 | wc -c'`), "1"},
	{"long output", shellCase(`
		ssh box 'head -c 4000000 /dev/zero; head -c 3000000 /dev/zero >&2' 2>err | wc -c
		wc -c <err`), "4000000 3000000"},
	{"new keys during a transfer", shellCase(`
		head -c 8000000 /dev/urandom >file
		ssh -o RekeyLimit=256K box cat <file | cmp file && echo whole`), "whole"},
	{"unwanted output", shellCase(`ssh box yes | head -n 1`), "y"},
	{"output after the command's exit", shellCase(`ssh box '(while kill -0 $$; do :; done; echo late) 2>&- & echo early'`), "early late"},
	{"death by signal", shellCase(`ssh box 'kill -KILL $$' || echo $?`), "255"},
	{"unknown command", shellCase(`ssh box no-such-command 2>err || echo $?`), "127"},
	{"quoting", shellCase(`ssh box printf '[%s]' '"a  b"' "'\$x'" '$((1+2))' é | tr ' ' _`), "[a__b][$x][3][é]"},
	{"shell without a terminal", shellCase(`echo 'tty; echo $0 | cut -c 1; exit 3' | { ssh -T box || echo $?; } | tail -n 3`), "not a tty - 3"},
	{
		"environment", shellCase(`
		ssh -o 'SetEnv LANG=C.UTF-8 LC_TEST=sent LD_PRELOAD=evil.so' box '
			echo ${PATH:+path} ${HOME:+home} ${USER:+user} ${LOGNAME:+logname} ${SHELL:+shell} $(locale charmap)
			echo $LC_TEST ${LD_PRELOAD:-unset} ${SSH_TTY:-unset} ${SSH_AUTH_SOCK:-unset}
			set -- $SSH_CONNECTION; echo $1 $3; [ "$SSH_CLIENT" = "$1 $2 $4" ]'`),
		"path home user logname shell UTF-8 sent unset unset unset 127.0.0.1 127.0.0.1",
	},
	{"terminal", withRemoteTerminal(shellCase(`TERM=vt220 ssh -tt box 'echo $TERM; [ $SSH_TTY = $(tty) ] && echo err >/dev/tty; exit 5' || echo $?`)), "vt220 err 5"},
	{"terminal output is not translated twice", withRemoteTerminal(shellCase(`
		ssh -tt box "printf 'a\n'; stty -opost; printf 'b\nc'" | od -An -c`)), `a \r \n b \n c`},
	{"terminal modes and size", withRemoteTerminal(terminalCase(`
		stty intr ^G -echoe rows 31 cols 97
		ssh -t box 'stty size; stty -a' | grep -o -e '^31 97' -e 'intr = ^G' -e -echoe`)), "31 97 intr = ^G -echoe"},

	{"scp", shellCase(scpScript("")), scpResult},
	{"legacy scp", shellCase(scpScript("-O")), scpResult},
	{"scp keeps a private file private", shellCase(`
		: >key; chmod 600 key
		scp key box:$R; stat -c %a $R/key`), "600"},
	{"scp failures", shellCase(`
		scp box:$R/missing . 2>err || echo $?
		scp err box:$R/no/such/dir 2>>err || echo $?
		grep -c 'No such file' err`), "1 1 2"},
	{"sftp resume", shellCase(`
		head -c 3000000 /dev/urandom >file
		head -c 1000001 file >$R/file; head -c 999999 file >back
		printf 'reput file %s\nreget %s back\n' $R/file $R/file | sftp -b - box >log
		cmp file $R/file; cmp file back; echo whole`), "whole"},
	{
		"sftp names and attributes", shellCase(`
		echo one >'é 1'; echo two >two; chmod 640 'é 1'; touch -t 200102030405 'é 1'
		sftp -b - box >log <<-END
			cd $R
			mkdir "a dir"
			put -pf "é 1" "a dir"
			put two
			chmod 604 two
			ln -s "a dir/é 1" soft
			ln two hard
			rename two moved
			cp soft copy
			put two victim
			rename copy victim
			mkdir gone
			rmdir gone
			put two gone
			rm gone
			df
		END
		cd $R; ls; readlink soft; cat victim; stat -c '%a %h' moved; stat -c %a 'a dir/é 1'; date -r soft +%Y%m%d%H%M`),
		"a dir hard moved soft victim a dir/é 1 one 604 2 640 200102030405",
	},
	{
		"sftp listing", shellCase(`
		mkdir -m 1750 $R/dir; printf 12345 >$R/file; chmod 4644 $R/file; ln -s file $R/link; touch -h -t 200102030405 $R/*
		printf '@cd %s\n@ls -l\n@ls -l f*\n' $R | sftp -b - box |
			awk -v me=$(id -un) '{print $1, $3 == me, $6, $7, $8, $9}'`),
		"drwxr-x--T 1 Feb 3 2001 dir -rwSr--r-- 1 Feb 3 2001 file lrwxrwxrwx 1 Feb 3 2001 link -rwSr--r-- 1 Feb 3 2001 file",
	},
	{"sftp lists the dots", shellCase(`
		mkdir -m 750 $R/dir; chmod 711 $R
		printf '@cd %s/dir\n@ls -la\n' $R | sftp -b - box | awk '{print $1, $9}'`), "drwxr-x--- . drwx--x--x .."},
	{"sftp changes a link itself", shellCase(`
		: >$R/file; chmod 600 $R/file; ln -s file $R/link; ln -s nowhere $R/dangling
		printf 'cd %s\nchgrp -h %s dangling\n-chmod -h 666 link\n' $R $(id -g) | sftp -b - box >log 2>&1
		stat -c %a $R/file`), "600"},
	{"unknown subsystem", shellCase(`ssh -s box netconf 2>err || echo $?`), "255"},
	{"sftp refusals", shellCase(`
		mkdir $R/dir; : >$R/file; : >$R/other
		for request in 'rm dir' 'rmdir file' 'mkdir dir' 'rename -l file other'; do
			printf 'cd %s\n%s\n' $R "$request" | sftp -b - box >log 2>&1 || echo $?
		done; ls $R`), "1 1 1 1 dir file other"},
	{"rsync", shellCase(`
		mkdir -p 'src/a dir'; head -c 2000000 /dev/urandom >'src/a dir/é'; ln -s 'a dir' src/link
		rsync -a src/ box:$R/copy
		echo more >>"$R/copy/a dir/é"
		rsync -a box:$R/copy/ src
		diff -r src $R/copy; wc -c <src/link/é`), "2000005"},
	{"git", shellCase(`
		git init -q --bare -b main "$R/a repo"
		git init -q -b main work; echo é >work/file
		git -C work add file; git -C work -c user.name=n -c user.email=n@example.com commit -q -m first
		git -C work push -q "box:$R/a repo" main
		git clone -q "box:$R/a repo" clone; cat clone/file`), "é"},
	{"ansible", withRemoteTerminal(withMaster(shellCase(`
		echo é >file
		export ANSIBLE_HOME=$PWD ANSIBLE_REMOTE_TMP=$R/tmp ANSIBLE_SSH_ARGS="-o ControlPath=$PWD/master" ANSIBLE_SSH_TRANSFER_METHOD=sftp
		ansible box -i box, -e ansible_python_interpreter=python3 -m copy -a "src=file dest='$R/a file' mode=0640" >log || cat log
		cat "$R/a file"; stat -c %a "$R/a file"`))), "é 640"},

	{"ControlMaster", withMaster(shellCase(`
		for i in 1 2 3 4 5; do ssh -S master box 'echo $SSH_CONNECTION' >out$i & done; wait
		scp -o ControlPath=master out1 box:$R
		cat out? $R/out1 | uniq -c | awk '{print $1}'`)), "6"},
	{"-W", shellCase(`echo hello | ssh -W $SHOUT box`), "HELLO"},
	{"-W to a closed port", shellCase(`ssh -o LogLevel=INFO -W $CLOSED box 2>&1 | grep -o 'open failed: connect failed'`), "open failed: connect failed"},
	{"-J", shellCase(`ssh -J box beyond echo jumped`), "jumped"},
	{"-L to a port", throughSocket(`-L $PWD/in:$SHOUT`), "HELLO"},
	{"-L to a socket", throughSocket(`-L $PWD/in:$SHOUT_SOCKET`), "HELLO"},
	{"-R from a socket", throughSocket(`-R $PWD/in:$SHOUT`), "HELLO"},
	{"-R from a port", withMaster(throughRemotePort), "HELLO"},
	{"-R on a port in use", shellCase(`ssh -o ExitOnForwardFailure=yes -R 127.0.0.1:${SHOUT#*:}:$SHOUT box true 2>err || echo $?`), "255"},
	{"-D", throughSOCKS, "HELLO"},
	{"-A", shellCase(`
		ssh-keygen -q -t ed25519 -N '' -C forwarded -f key
		ssh-agent sh -c 'ssh-add -q key; ssh -A box ssh-add -l' | cut -d ' ' -f 3`), "forwarded"},
}

func scpScript(flag string) string {
	return strings.ReplaceAll(`
		mkdir -p 'tree/a dir'; head -c 3000000 /dev/urandom >'tree/a dir/é è'; : >tree/empty
		chmod 751 tree/empty; touch -t 200102030405 tree/empty
		scp FLAG -rp tree box:$R/new; echo $?
		scp FLAG -rp box:$R/new back; echo $?
		diff -r tree back; stat -c %a back/empty; date -r back/empty +%Y%m%d%H%M`, "FLAG", flag)
}

const scpResult = "0 0 751 200102030405"

func TestSSHAgreesWithOpenSSH(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) sshServer{"panemux": startPanemuxSSH, "OpenSSH": startOpenSSH} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := start(t)
			for _, c := range sshCases {
				t.Run(c.name, func(t *testing.T) {
					t.Parallel()
					expectWords(t, c.run(server.client(t)), c.want)
				})
			}
		})
	}
}
