package sessions

import "fmt"

// Colors are a terminal's default colours, as red, green and blue.
type Colors struct {
	Foreground, Background [3]uint8
}

// ParseColors reads colours such as "#d4d4d4,#1e1e1e".
func ParseColors(text string) (Colors, error) {
	var c Colors
	fg, bg := &c.Foreground, &c.Background
	if _, err := fmt.Sscanf(text, "#%2x%2x%2x,#%2x%2x%2x\n", &fg[0], &fg[1], &fg[2], &bg[0], &bg[1], &bg[2]); err != nil {
		return Colors{}, fmt.Errorf("colors %.40q are not FOREGROUND,BACKGROUND, such as #d4d4d4,#1e1e1e", text)
	}
	return c, nil
}
