package verbs

import "context"

type pairVerb struct {
	ID   string `arg:"" help:"The session."`
	Host bool   `help:"The shell on the host, rather than in the session's sandbox or container."`
	JSON bool   `help:"Describe the shell as JSON, rather than print its id."`
}

func (v *pairVerb) run(_ context.Context, r *request) error {
	shell, err := r.service.Pair(r.caller, v.ID, v.Host)
	if err != nil {
		return err
	}
	return r.printSession(shell, v.JSON)
}

type respawnVerb struct {
	ID   string `arg:"" help:"A session that has exited."`
	JSON bool   `help:"Describe the new session as JSON, rather than print its id."`
}

func (v *respawnVerb) run(_ context.Context, r *request) error {
	session, err := r.service.Respawn(r.caller, v.ID)
	if err != nil {
		return err
	}
	return r.printSession(session, v.JSON)
}
