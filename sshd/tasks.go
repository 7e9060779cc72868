package sshd

import (
	"context"
	"sync"
)

// tasks are the goroutines that work for one connection, whether we or gliderlabs started them.
type tasks struct {
	// panicked is told of a task's panic, on the task's own stack.
	panicked func(value any)

	mu      sync.Mutex
	closed  bool
	running sync.WaitGroup
}

// run calls task on this goroutine, unless the connection is over.
func (t *tasks) run(task func()) {
	t.mu.Lock()
	if t.closed {
		t.mu.Unlock()
		return
	}
	t.running.Add(1)
	t.mu.Unlock()
	defer t.running.Done()
	t.guard(task)
}

// start runs task on a new goroutine, and returns a channel that is closed
// when it is done. Only a running task may call it, so it never has to refuse.
func (t *tasks) start(task func()) <-chan struct{} {
	done := make(chan struct{})
	t.running.Go(func() {
		defer close(done)
		t.guard(task)
	})
	return done
}

func (t *tasks) guard(task func()) {
	defer func() {
		if value := recover(); value != nil {
			t.panicked(value)
		}
	}()
	task()
}

// wait refuses new tasks and waits for the others.
func (t *tasks) wait() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.running.Wait()
}

// follow hands each value to apply, in the background, until ctx ends.
func follow[T any](ctx context.Context, t *tasks, values <-chan T, apply func(T)) {
	t.start(func() {
		for {
			select {
			case value := <-values:
				apply(value)
			case <-ctx.Done():
				return
			}
		}
	})
}
