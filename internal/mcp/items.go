package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
)

const (
	// minFieldBytes keeps ids, times and names whole.
	minFieldBytes = 128
	// maxContext lets one match fit in a result.
	maxContext = 50
)

// shortenFields bounds each string in a JSON value.
func shortenFields(value any, limit int) any {
	switch value := value.(type) {
	case string:
		return shorten(value, limit)
	case []any:
		for i := range value {
			value[i] = shortenFields(value[i], limit)
		}
	case map[string]any:
		for key := range value {
			value[key] = shortenFields(value[key], limit)
		}
	}
	return value
}

// A page holds as many items as fit in its room, and at least one.
type page struct {
	room  int
	items []any
}

func newPage(room int) *page { return &page{room: room, items: []any{}} }

// add returns errEnough if there is no room for the item. The first has its strings cut further, to fit.
func (p *page) add(value []byte) error {
	for limit := maxFieldBytes; ; limit /= 2 {
		var item any
		if err := unmarshal(value, &item); err != nil {
			return err
		}
		encoded, _ := json.Marshal(shortenFields(item, limit)) // It came from JSON.
		switch fits := len(encoded) <= p.room; {
		case !fits && len(p.items) > 0:
			return errEnough
		case fits || limit <= minFieldBytes:
			p.room, p.items = p.room-len(encoded), append(p.items, item)
			return nil
		}
	}
}

// answerArray is for a verb that prints an array, which the result holds under name.
func answerArray(name string) func(context.Context, *conversation, arguments) (result, error) {
	return func(ctx context.Context, c *conversation, args arguments) (result, error) {
		var all []json.RawMessage
		if err := c.decode(ctx, args.line(), &all); err != nil {
			return nil, err
		}
		skip := int(min(args.number(skipProperty.name, 0), int64(len(all))))
		rest := all[skip:]
		head := newPage(maxResultBytes / 2)
		for len(rest) > 0 && head.add(rest[0]) == nil {
			rest = rest[1:]
		}
		tail := newPage(maxResultBytes/2 + head.room)
		for len(rest) > 0 && tail.add(rest[len(rest)-1]) == nil {
			rest = rest[:len(rest)-1]
		}
		slices.Reverse(tail.items)
		r := result{name: append(head.items, tail.items...), "total": len(all)}
		if len(rest) > 0 {
			r.cut(fmt.Sprintf("%d are left out after the first %d. Call again with skip=%d.", len(rest), len(head.items), skip+len(head.items)))
		}
		return r, nil
	}
}

// answerSearch has no tail, which would take a search to the end.
func answerSearch(ctx context.Context, c *conversation, args arguments) (result, error) {
	if args.number("context", 0) > maxContext {
		return nil, fmt.Errorf("search shows at most %d lines on each side; logs has the rest", maxContext)
	}
	skip, seen := args.number(skipProperty.name, 0), int64(0)
	matches := newPage(maxResultBytes)
	o, err := c.each(ctx, args.line(), func(match []byte) error {
		if seen++; seen <= skip {
			return nil
		}
		return matches.add(match)
	})
	r := result{"matches": matches.items}.warn(o)
	if next := skip + int64(len(matches.items)); seen > next {
		r.cut(fmt.Sprintf("There are more. Narrow the search, or call again with skip=%d.", next))
	}
	return r, err
}
