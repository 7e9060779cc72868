package vt

// Plain turns a program's output into plain text as it streams by. It removes escape sequences
// and control characters, except for LF, TAB and a CR that no LF follows. The zero value is
// ready to use.
type Plain struct {
	parser     parser
	heldReturn bool // a CR, kept unless LF comes next
	heldLead   bool // c1Lead, kept unless it starts a C1 control
}

// Append appends the text in src. A CR at its end is held back until more text arrives.
func (p *Plain) Append(dst, src []byte) []byte {
	for len(src) > 0 {
		n := 1
		switch b := src[0]; {
		case p.heldLead:
			p.heldLead = false
			if !isC1Tail(b) {
				dst, n = append(p.release(dst), c1Lead), 0
			}
		case b == esc || p.parser.state != ground:
			var e event
			if n, e = p.parser.advance(src); e == control {
				dst = p.appendControl(dst, src[n-1])
			}
		case b < ' ' || b == del:
			dst = p.appendControl(dst, b)
		case b == c1Lead:
			p.heldLead = true
		default:
			n = max(printablePrefix(src), 1)
			dst = append(p.release(dst), src[:n]...)
		}
		src = src[n:]
	}
	return dst
}

func (p *Plain) appendControl(dst []byte, b byte) []byte {
	switch b {
	case '\r':
		p.heldReturn = true
	case '\n':
		p.heldReturn = false
		return append(dst, b)
	case '\t':
		return append(p.release(dst), b)
	}
	return dst
}

func (p *Plain) release(dst []byte) []byte {
	if !p.heldReturn {
		return dst
	}
	p.heldReturn = false
	return append(dst, '\r')
}
