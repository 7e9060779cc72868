package sessions

import "testing"

func TestABookmarkDoesNotOutlastItsServer(t *testing.T) {
	dir := t.TempDir()
	st := openStore(t, dir)
	s := startScript(t, st, "seq 5000; echo printed; exec cat")
	check(t, s.Send(patient(t), []byte("\n")))
	awaitText(t, s, "printed")
	user := attachUser(t, s, ViewerOptions{Size: defaultSize, ScreenFirst: true})
	var bookmark Bookmark
	check(t, bookmark.UnmarshalText(must(user.last.Earlier.MarshalText())(t)))
	if drawing, _ := s.Earlier(bookmark, 80); len(drawing) == 0 {
		t.Fatal("there is nothing before the first screen")
	}

	st.Shutdown()
	s = must(openStore(t, dir).Find(s.id))(t)
	if drawing, next := s.Earlier(bookmark, 80); len(drawing) > 0 || next != (Bookmark{}) {
		t.Errorf("the next server draws %d bytes, and goes on at %v", len(drawing), next)
	}
}
