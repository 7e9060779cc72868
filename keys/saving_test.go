package keys

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestRemovalIsSavedOnceTheDiskAllows(t *testing.T) {
	for name, then := range map[string]func(*fixture){
		"by waiting":     func(*fixture) { time.Sleep(2 * resaveInterval) },
		"by stopping":    func(f *fixture) { f.Close() },
		"by trying more": func(f *fixture) { wantError(f.t, f.RemoveToken("ci"), "no token is named") },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := open(t)
				token := f.token("ci", Owner, 0)
				check(t, os.Rename(f.dir, f.dir+".away"))
				wantError(t, f.RemoveToken("ci"), "not saved")
				wantError(t, f.RemoveToken("ci"), "not saved")
				wantError(t, f.RemoveShares(func(ShareInfo) bool { return true }), "not saved")
				check(t, os.Rename(f.dir+".away", f.dir))
				then(f)
				if _, err := f.start().LoginToken(token, here); err == nil {
					t.Error("the token works again")
				}
			})
		})
	}
}

func TestHalfWrittenFilesAreSwept(t *testing.T) {
	f := open(t)
	f.token("ci", Owner, 0)
	for _, name := range []string{".credentials.json.123", ".token.45", ".credentials.json.swp", ".mine.1"} {
		check(t, os.WriteFile(filepath.Join(f.dir, name), nil, 0o600))
	}
	left, err := filepath.Glob(filepath.Join(f.start().dir, ".*"))
	check(t, err)
	if got := strings.ReplaceAll(strings.Join(left, " "), f.dir+"/", ""); got != ".credentials.json.swp .mine.1" {
		t.Errorf("these are left: %s", got)
	}
}
