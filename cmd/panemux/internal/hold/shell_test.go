package hold

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/panemux/panemux/internal/service/servicetest"
	"github.com/panemux/panemux/sessions"
)

func TestMain(m *testing.M) { servicetest.Main(m) }

func TestAViewerPutsTheEndOff(t *testing.T) {
	sv := servicetest.New(t)
	r := &run{Job: &Job{Wait: 50 * time.Millisecond}, service: sv}
	viewer, err := sv.Attach(servicetest.Owner, servicetest.Start(t, sv, "cat"), sessions.ViewerOptions{})
	if err != nil {
		t.Fatal(err)
	}
	leaving, leave := context.WithTimeout(t.Context(), 5*r.Wait)
	defer leave()
	context.AfterFunc(leaving, func() { viewer.Leave() })
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := r.awaitDesertion(ctx); leaving.Err() == nil || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the wait ended with %q, and the viewer's stay with %v", err, leaving.Err())
	}
}
