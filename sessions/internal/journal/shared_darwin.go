package journal

import "os"

// createShared returns a nameless temporary file: macOS has no memfd.
func createShared() (*os.File, error) {
	file, err := os.CreateTemp("", "panemux-journal-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// releasePages leaves them to the system, which can drop those of a file.
func releasePages([]byte) {}
