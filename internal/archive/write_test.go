package archive

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// noise is lines that do not compress much.
func noise(seed uint64, size int) string {
	r := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for text.Len() < size {
		fmt.Fprintf(&text, "%016x%016x%016x\r\n", r.Uint64(), r.Uint64(), r.Uint64())
	}
	return text.String()
}

func TestTheNextWriterNeitherLosesNorRepeats(t *testing.T) {
	dir, output, r := t.TempDir(), numbered(1, 40_000, "\r\n"), rand.New(rand.NewPCG(1, 0))
	for end := 0; end < len(output); {
		st := open(t, dir, small)
		l := st.Log("a")
		from := max(int(l.End())-r.IntN(5000), 0) // The journal has some that is written already.
		end = min(end+r.IntN(60_000), len(output))
		write(l, int64(from), output[from:max(from, end)])
		st.Close()
		if starts := l.starts(); end < len(output) && len(starts) > 0 { // It was killed in a write.
			path := l.path(starts[len(starts)-1], rawSuffix)
			info, err := os.Stat(path)
			check(t, err)
			check(t, os.Truncate(path, max(info.Size()-r.Int64N(3000), 0)))
		}
	}
	wantText(t, "the text", linesOf(t, open(t, dir, small).Log("a").Reader(nil), Query{}), numbered(1, 40_000, "\n"))
}

func TestAQuotaSealsBeforeItDrops(t *testing.T) {
	st := open(t, t.TempDir(), small)
	l, output := st.Log("a"), strings.Repeat(strings.Repeat("the same line again ", 5)+"\r\n", 15_000)
	end := write(l, 0, output)
	got, _ := bytesOf(t, l.Reader(nil))
	wantText(t, "what compresses", got, output)

	more := noise(1, 2500<<10)
	write(l, end, more)
	got, gaps := bytesOf(t, l.Reader(nil))
	if len(gaps) != 1 || gaps[0].From != 0 || len(got) < 1<<20 || onDisk(t, st.dir) > small.Session {
		t.Fatalf("%d bytes are kept in %d, after the gaps %v", len(got), onDisk(t, st.dir), gaps)
	}
	wantText(t, "the newest", got, (output + more)[gaps[0].To:])
}

func TestTheWholeQuotaHoldsWithAThousandSessions(t *testing.T) {
	limits := Limits{Total: 4 << 20, Session: 1 << 20, Age: time.Hour}
	st := open(t, t.TempDir(), limits)
	write(st.Log("oldest"), 0, "first\r\n")
	st.Log("oldest").Retire("oldest", nil)
	var writers sync.WaitGroup
	for i := range 1000 {
		writers.Go(func() { write(st.Log(fmt.Sprint(i)), 0, noise(uint64(i), 6000)) })
	}
	writers.Wait()
	write(st.Log("newest"), 0, "last\r\n")
	if size := onDisk(t, st.dir); size > limits.Total || size < limits.Total/2 || len(st.Retired()) > 0 {
		t.Errorf("%d bytes are on disk, with %d closed sessions", size, len(st.Retired()))
	}
	wantText(t, "the newest", linesOf(t, st.Log("newest").Reader(nil), Query{}), "last\n")
	if counted, found := st.used, open(t, filepath.Dir(st.dir), limits).used; counted != found {
		t.Errorf("%d bytes were counted, and %d are found", counted, found)
	}
}

func TestAStalledDiskMakesAGap(t *testing.T) {
	l := open(t, t.TempDir(), DefaultLimits).Log("a")
	end := write(l, 0, "before\r\n")
	path := l.path(0, rawSuffix)
	check(t, os.Rename(path, path+".aside"))
	check(t, syscall.Mkfifo(path, 0o600)) // Opening it blocks.
	for range 100 {
		l.Append(end, make([]byte, 64<<10), 80, 24)
		end += 64 << 10
	}
	reader, err := os.OpenFile(path, os.O_RDWR, 0)
	check(t, err)
	<-l.hurry()
	check(t, reader.Close())
	check(t, os.Rename(path+".aside", path))
	write(l, end, "after\r\n")
	if got := linesOf(t, l.Reader(nil), Query{}); !strings.HasPrefix(got, "before\n{8 ") || !strings.HasSuffix(got, fmt.Sprintf(" %d}\nafter\n", end)) {
		t.Errorf("got %q", got)
	}
}

func TestADeletedArchiveStartsAgain(t *testing.T) {
	st := open(t, t.TempDir(), small)
	l := st.Log("a")
	end := write(l, 0, "before\r\n")
	check(t, os.RemoveAll(st.dir))
	write(l, end, "after\r\n")
	wantText(t, "the text", linesOf(t, l.Reader(nil), Query{}), "{0 8}\nafter\n")
}

func TestClosedSessionsExpire(t *testing.T) {
	dir := t.TempDir()
	st := open(t, dir, small)
	for _, id := range []string{"closed", "crashed", "listed"} {
		write(st.Log(id), 0, "text\r\n")
	}
	st.Log("closed").Retire("name", nil)
	st.Log("silent").Retire("", nil)
	st.Close()

	st = open(t, dir, small)
	st.RetireOthers(func(id string) bool { return id == "listed" })
	if st.expire(time.Now().Add(small.Age - time.Hour)); len(st.Retired()) != 2 {
		t.Errorf("before their time, %d are left", len(st.Retired()))
	}
	st.expire(time.Now().Add(small.Age + time.Hour))
	if left, err := os.ReadDir(st.dir); err != nil || len(left) != 1 || left[0].Name() != "listed" {
		t.Errorf("left are %v: %v", left, err)
	}
}

func TestNothingComesBackAfterForget(t *testing.T) {
	st := open(t, t.TempDir(), small)
	l := st.Log("a")
	end := write(l, 0, "secret\r\n")
	l.Append(end, []byte("on its way\r\n"), 80, 24)
	check(t, l.Forget())
	<-l.hurry()
	if size := onDisk(t, st.dir); size != 0 || st.used != 0 {
		t.Errorf("%d bytes are on disk, and %d counted", size, st.used)
	}
}

func TestCoversOnlyWhatHasNoGap(t *testing.T) {
	l := open(t, t.TempDir(), DefaultLimits).Log("a")
	end := write(l, 0, "one\n")
	if !l.Covers(Range{From: 0, To: end}) || l.Covers(Range{From: 0, To: end + 1}) {
		t.Error("it is wrong about its end")
	}
	end = write(l, 100, "two\n")
	if !l.Covers(Range{From: 100, To: end}) || l.Covers(Range{From: 99, To: end}) {
		t.Error("it is wrong about a gap")
	}
}
