package mcp

import (
	"context"
	"fmt"
	"unicode/utf8"
)

// A firstBytes is a writer that has had enough once it holds more than a result does.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	if *b = append(*b, p[:min(len(p), maxResultBytes+1-len(*b))]...); len(*b) > maxResultBytes {
		return 0, errEnough
	}
	return len(p), nil
}

// answerReadFile reads only the ends of a large file.
func answerReadFile(ctx context.Context, c *conversation, args arguments) (result, error) {
	var start, end firstBytes
	if _, err := c.run(ctx, args.line(), &start); err != nil || len(start) <= maxResultBytes {
		return fileResult(string(start)), err
	}
	var size int64
	if err := c.decode(ctx, args.line("size"), &size); err != nil {
		return nil, err
	}
	head := wholeEnd(start[:maxResultBytes/2])
	since, stop := args.number("since", 0)+int64(len(head)), min(size, args.number("until", size))
	if stop <= since { // A file in /proc does not know its size.
		return fileResult(string(head)).cut(fmt.Sprintf("For what follows, call read-file with since=%d.", since)), nil
	}
	if _, err := c.run(ctx, args.with("since", max(since, stop-maxResultBytes/2)).with("until", stop).line(), &end); err != nil {
		return nil, err
	}
	tail := wholeStart(end)
	until := stop - int64(len(tail))
	r := fileResult(string(head) + "\n" + omission(until-since) + "\n" + string(tail))
	r["size"] = size
	return r.cut(fmt.Sprintf("For the middle, call read-file with since=%d and until=%d. A range of up to %d bytes comes whole.", since, until, maxResultBytes)), nil
}

func fileResult(text string) result {
	r := result{"text": text}
	if !utf8.ValidString(text) {
		r["warning"] = "Bytes that are not UTF-8 are shown as U+FFFD, so writing this text back would damage the file."
	}
	return r
}
