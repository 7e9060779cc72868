package verbs

// Starts reports whether args ask for a session to be started, or for an agent that will start some, which
// is worth starting a server for. It fails if they are malformed.
func Starts(args []string) (bool, error) {
	if HostIn(args) != "" { // A server that has just started has no host online.
		return false, nil
	}
	v, err := parse(args)
	switch v := v.(type) {
	case *newVerb, *mcpVerb:
		return true, nil
	case *attachVerb:
		return v.Create, nil
	}
	return false, err
}
