package atomicfile

import "os"

func sparePath(path string) string { return path + ".spare" }

// Reserve makes sure of a spare file beside path, with room for a WriteReserved of size bytes.
func Reserve(path string, size int) error {
	if spare, err := os.Stat(sparePath(path)); err == nil && spare.Size() >= int64(size) {
		return nil
	}
	return Write(sparePath(path), make([]byte, size))
}

// WriteReserved is Write for a full disk. It overwrites the spare and exchanges the two files,
// so it frees nothing that another process could take, and leaves a spare as large as path was.
// On a file system that copies on write, it needs room all the same.
func WriteReserved(path string, data []byte) error {
	spare, err := os.OpenFile(sparePath(path), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer spare.Close()
	if _, err := spare.Write(data); err != nil {
		return err
	}
	if err := spare.Truncate(int64(len(data))); err != nil {
		return err
	}
	if err := spare.Sync(); err != nil {
		return err
	}
	if err := exchange(spare.Name(), path); err != nil {
		return &os.LinkError{Op: "exchange", Old: spare.Name(), New: path, Err: err}
	}
	syncDirectory(path)
	return nil
}
