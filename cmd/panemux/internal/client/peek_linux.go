package client

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

func peekPipe(file *os.File, first []byte) (int, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer r.Close()
	defer w.Close()
	n, err := unix.Tee(int(file.Fd()), int(w.Fd()), len(first), unix.SPLICE_F_NONBLOCK)
	if err != nil {
		return 0, err
	}
	return io.ReadFull(r, first[:n])
}
