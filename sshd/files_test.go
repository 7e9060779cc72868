package sshd

import (
	"io/fs"
	"os"
	"testing"

	"github.com/pkg/sftp"
)

func TestForcedSFTPTakesItsOptions(t *testing.T) {
	d := openDoor(t)
	check(t, os.Mkdir(d.home+"/a drop", 0o700))
	check(t, os.WriteFile(d.home+"/a drop/file", nil, 0o600))
	client := d.login(d.authorize(`command="internal-sftp -R -d '%d/a drop'"`))
	files := must(sftp.NewClient(client))(t)
	defer files.Close()
	expect(t, "the directory", must(files.Getwd())(t), d.home+"/a drop")
	must(files.Stat("file"))(t)
	_, err := files.Create("new")
	expectIn(t, err, fs.ErrPermission.Error())

	session := must(client.NewSession())(t)
	check(t, session.RequestPty("xterm", 24, 80, nil))
	output, _ := finish(t, session, "id")
	expectIn(t, output, "may only use SFTP")
}

func TestForcedSFTPRefusesWhatItCannotHonour(t *testing.T) {
	d := openDoor(t)
	for options, want := range map[string]string{"-Z": "no option -Z", "-d missing": "no such file", "-d 'a": "closing quote"} {
		output, status := run(t, d.login(d.authorize(`command="internal-sftp `+options+`"`)), "sftp")
		expectIn(t, output, want)
		expect(t, "the status", status, 125)
	}
}
