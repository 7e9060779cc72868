package overssh

import (
	"strings"
	"testing"
)

func TestAddress(t *testing.T) {
	for link, want := range map[string]string{
		"ssh://box":                      "-- box",
		"SSH://me@box.example:2222/":     "-l me -p 2222 -- box.example",
		"ssh://me%40corp@my_alias":       "-l me@corp -- my_alias",
		"ssh://[fe80::1%25eth0]:22":      "-p 22 -- fe80::1%eth0",
		"ssh://[::1]":                    "-- ::1",
		"ssh://-oProxyCommand=secret":    "",
		"ssh://-secret":                  "",
		"ssh://-secret@box":              "",
		"ssh://%60secret%60@box":         "",
		"ssh://$(secret)":                "",
		"ssh://me:secret@box":            "",
		"ssh://secret@box:70000":         "",
		"ssh://secret@box/work":          "",
		"ssh://secret@box?token=another": "",
		"ssh://secret@":                  "",
		"ssh:secret":                     "",
	} {
		a, err := parseAddress(link)
		if !Handles(link) || (err != nil) != (want == "") || err == nil && strings.Join(a.args(), " ") != want || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s gave %q, %v; want %q", link, a.args(), err, want)
		}
	}
}
