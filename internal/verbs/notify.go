package verbs

import (
	"context"
	"strings"

	"github.com/panemux/panemux/internal/status"
	"github.com/panemux/panemux/internal/vt"
)

type notifyVerb struct {
	Message []string `arg:"" optional:"" help:"What to tell whoever is not looking."`
	ID      string   `default:"." help:"The session (default: the one that this runs in)."`
	Status  string   `placeholder:"STATUS" help:"Say that it is working, waiting or idle, until someone types."`
}

func (v *notifyVerb) run(_ context.Context, r *request) error {
	stated, err := v.stated()
	if err != nil {
		return err
	}
	return r.service.Notify(r.caller, v.ID, stated, strings.Join(v.Message, " "))
}

func (v *notifyVerb) stated() (status.Status, error) {
	if v.Status == "" {
		return "", nil
	}
	return status.Parse(v.Status)
}

// InBand returns output that does what args ask, if that is to notify from the caller's own session.
// It is for a caller that cannot reach the server, as in a sandbox. For any other verb it returns "".
func InBand(args []string) (output string, err error) {
	if args[0] != "notify" {
		return "", nil
	}
	parsed, err := parse(args)
	if err != nil {
		return "", err
	}
	v := parsed.(*notifyVerb)
	stated, err := v.stated()
	if err != nil || v.ID != "." {
		return "", err
	}
	return vt.Statement{Status: string(stated), Message: strings.Join(strings.Fields(strings.Join(v.Message, " ")), " ")}.Sequence(), nil
}
