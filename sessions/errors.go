package sessions

import "errors"

// Errors that callers tell apart. Each reaches them wrapped in a sentence that is safe to show.
var (
	ErrNotFound  = errors.New("no such session")
	ErrNameTaken = errors.New("name taken")
	ErrExited    = errors.New("the session has exited")
	ErrNotReady  = errors.New("the session is still being recovered; try again")
	ErrShutdown  = errors.New("the server is shutting down; sessions keep running")
	ErrKicked    = errors.New("kicked from the session")
	ErrReadOnly  = errors.New("this viewer is read-only")
	ErrGap       = errors.New("output was missed")
	ErrLimit     = errors.New("limit reached")
	ErrOpenPTY   = errors.New("cannot open a terminal")
	ErrSpawn     = errors.New("cannot start the program")
	ErrReadPTY   = errors.New("cannot read from the terminal")
	ErrWritePTY  = errors.New("cannot write to the terminal")
)
