package vt

import (
	"hash/crc32"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unique"
)

const (
	maxTitleLength     = 1024 // longer titles, directories and notices are cut
	maxDirectoryLength = 2048
	maxNoticeLength    = 1024
	maxTitleDepth      = 10 // a further push drops the oldest title
	maxNotices         = 16 // later ones are dropped until these are taken

	maxLinkLength = 4096    // a longer hyperlink is shown as plain text
	maxLinkBytes  = 4 << 20 // past this, the screens lose their hyperlinks
)

// A Notice is a program's call for attention: a bell, or a desktop notification.
type Notice struct {
	Bell    bool
	Message string
}

// TakeNotices returns the notices raised since it was last called. Repeats count as one.
func (t *Terminal) TakeNotices() []Notice {
	notices := t.notices
	t.notices = nil
	return notices
}

func (t *Terminal) notify(n Notice) {
	n.Message = printable(n.Message, maxNoticeLength)
	if n != (Notice{}) && len(t.notices) < maxNotices && !slices.Contains(t.notices, n) {
		t.notices = append(t.notices, n)
	}
}

// Title returns the window title, free of control characters.
func (t *Terminal) Title() string { return t.titles.current }

// Directory returns the path last reported with OSC 7, free of control characters.
func (t *Terminal) Directory() string { return t.directory }

// osc splits an OSC string into its number, or -1, and the rest.
func (s *sequence) osc() (number int, text string) {
	digits, text, _ := strings.Cut(string(s.data), ";")
	return parseNumber(digits), text
}

// parseNumber returns the value of a decimal parameter, or -1.
func parseNumber(digits string) int {
	n, err := strconv.ParseUint(digits, 10, 16)
	if err != nil {
		return -1
	}
	return int(n)
}

func (t *Terminal) dispatchOSC(s *sequence) {
	number, text := s.osc()
	t.signals.addOSC(number, text, s.terminator())
	switch number {
	case 0, 2:
		t.titles.set(printable(text, maxTitleLength))
	case 7:
		t.setDirectory(text)
	case 8:
		t.setLink(text)
	case 9:
		// A leading number makes it one of ConEmu's commands, such as a progress report.
		command, rest, _ := strings.Cut(text, ";")
		if n := parseNumber(command); n < 1 || n > 12 {
			t.notify(Notice{Message: text})
		} else if n == 4 {
			t.activity.progress(rest)
		}
	case 133:
		t.activity.mark(text)
	case statementOSC:
		t.state(text)
	case 777:
		if text, ok := strings.CutPrefix(text, "notify;"); ok {
			t.notify(Notice{Message: strings.Replace(strings.Trim(text, ";"), ";", ": ", 1)})
		}
	default:
		t.dispatchColors(number, text, s)
	}
}

// printable returns at most limit bytes of s, as valid UTF-8 without control characters.
func printable(s string, limit int) string {
	s = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return -1
		}
		return r
	}, s)
	return strings.Clone(strings.ToValidUTF8(s[:min(len(s), limit)], ""))
}

// setDirectory takes scheme://host/path. Many shells do not escape the path, so it is no URL.
func (t *Terminal) setDirectory(location string) {
	scheme, rest, _ := strings.Cut(location, "://")
	_, path, ok := strings.Cut(rest, "/")
	if !ok {
		return
	}
	if unescaped, err := url.PathUnescape(path); err == nil && scheme == "file" {
		path = unescaped
	}
	t.directory = printable("/"+path, maxDirectoryLength)
}

func (t *Terminal) setLink(text string) {
	t.pen.link = link{}
	text = printable(text, len(text))
	if _, uri, _ := strings.Cut(text, ";"); uri == "" || len(text) > maxLinkLength {
		return
	}
	if t.linkBytes += len(text); t.linkBytes > maxLinkBytes {
		t.limitLinks()
	}
	t.pen.link = unique.Make(text)
}

// limitLinks counts the hyperlinks still on the screens, and drops them if they are too many.
func (t *Terminal) limitLinks() {
	rows := slices.DeleteFunc(slices.Concat(t.main.rows, t.alt.rows), func(r *row) bool { return r == nil })
	t.linkBytes = 0
	for _, r := range rows {
		clear(r.spans[len(r.spans):cap(r.spans)])
		for _, s := range r.spans {
			if s.linked() {
				t.linkBytes += len(s.link.Value())
			}
		}
	}
	if t.linkBytes <= maxLinkBytes/2 {
		return
	}
	t.linkBytes = 0
	for _, r := range rows {
		for i := range slices.Backward(r.spans) {
			r.spans[i].link = link{}
			r.mergeSpans(i + 1)
		}
	}
}

// titles is the window title and the stack that XTWINOPS saves it on.
type titles struct {
	current string
	stack   []string
	digest  uint32 // of all the above; 0 if there is nothing
}

const (
	pushTitle = 22
	popTitle  = 23
)

func (s *titles) set(title string) {
	s.current = title
	s.digest = crc32.ChecksumIEEE([]byte(strings.Join(append(slices.Clip(s.stack), title), "\n")))
}

func (s *titles) stackOperation(operation, which int) {
	const iconOnly = 1
	switch depth := len(s.stack); {
	case which == iconOnly:
	case operation == pushTitle:
		s.stack = append(s.stack[max(depth+1-maxTitleDepth, 0):], s.current)
		s.set(s.current)
	case operation == popTitle && depth > 0:
		title := s.stack[depth-1]
		s.stack = s.stack[:depth-1]
		s.set(title)
	}
}
