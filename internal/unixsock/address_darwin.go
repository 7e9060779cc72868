package unixsock

import "net"

func withAddress[T any](path string, use func(*net.UnixAddr) (*T, error)) (*T, error) {
	return use(&net.UnixAddr{Net: "unix", Name: path})
}
