package join

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/panemux/panemux/keys"
)

func isToken(text string) bool {
	return strings.HasPrefix(text, keys.TokenPrefix) && len(strings.Fields(text)) == 1
}

// ReadToken returns the first line of a file that is neither blank nor a comment.
func ReadToken(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	for number := 1; lines.Scan(); number++ {
		switch line := strings.TrimSpace(lines.Text()); {
		case isToken(line):
			return line, nil
		case line != "" && line[0] != '#':
			return "", fmt.Errorf("%s:%d is not a token, which is one word that starts with %s", path, number, keys.TokenPrefix)
		}
	}
	return "", cmp.Or(lines.Err(), fmt.Errorf("%s holds no token", path))
}
