//go:build !linux

package harness

func holdIslandIfAsked() {}
