package sessions

import (
	"fmt"
	"strconv"
	"strings"
)

// The largest terminal.
const (
	MaxCols = 1000
	MaxRows = 500
)

var defaultSize = Size{Cols: 120, Rows: 40}

// A Size is a terminal's width and height in cells. The zero Size stands for "none".
type Size struct {
	Cols int `json:"cols"`
	Rows int `json:"rows"`
}

// ParseSize reads a size such as "120x40".
func ParseSize(text string) (Size, error) {
	colsText, rowsText, _ := strings.Cut(strings.ToLower(text), "x")
	cols, colsErr := strconv.Atoi(colsText)
	rows, rowsErr := strconv.Atoi(rowsText)
	if colsErr != nil || rowsErr != nil {
		return Size{}, fmt.Errorf("size %q is not COLSxROWS, such as 120x40", text)
	}
	size := Size{Cols: cols, Rows: rows}
	return size, size.Validate()
}

// Validate reports whether a terminal can have this size.
func (s Size) Validate() error {
	if s.Cols < 1 || s.Rows < 1 || s.Cols > MaxCols || s.Rows > MaxRows {
		return fmt.Errorf("size %dx%d is not between 1x1 and %dx%d", s.Cols, s.Rows, MaxCols, MaxRows)
	}
	return nil
}
