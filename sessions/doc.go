// Package sessions owns persistent terminals. It knows nothing of SSH or HTTP.
//
// A Session is one PTY with its program, screen and history. One goroutine reads the PTY into
// the session's journal and emulator, and wakes readers; a Viewer or a Tail pulls what it lacks
// by offset, so nothing is queued per viewer. The Store holds the sessions, and gets them back
// from the keeper process after a restart.
//
// Locks are taken in this order: saver.mu or announcer.mu; Session.mu; then any one of the others.
// A look-up takes only Store.mu and listing.mu, under which nothing is painted or written.
// None is held while waiting on a viewer or a program.
package sessions
