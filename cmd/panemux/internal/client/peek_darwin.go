package client

import (
	"errors"
	"os"
)

func peekPipe(*os.File, []byte) (int, error) { return 0, errors.ErrUnsupported }
