package launch

// Escapes reports whether a program with this much confinement has less than SandboxAll gives.
func (l *Launcher) Escapes(sandboxed, network bool) bool {
	return l.config.SandboxAll && (!sandboxed || network && !l.config.SandboxNetwork)
}
