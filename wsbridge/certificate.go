package wsbridge

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
)

// certificate is a TLS key pair that follows its files.
type certificate struct {
	certFile, keyFile string
	log               *slog.Logger

	mu   sync.Mutex
	pair *tls.Certificate
	seen [2]os.FileInfo // the files at the last attempt to load them
}

// loadCertificate returns nil if no files are named.
func loadCertificate(certFile, keyFile string, log *slog.Logger) (*certificate, error) {
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	if certFile == "" || keyFile == "" {
		return nil, errors.New("TLS needs both --tls-cert and --tls-key")
	}
	c := &certificate{certFile: certFile, keyFile: keyFile, log: log}
	c.seen = c.stat()
	if err := c.loadLocked(); err != nil {
		return nil, err
	}
	return c, nil
}

// tlsConfig serves the files or else what is given, and is nil with neither.
func tlsConfig(files *certificate, given *tls.Config) *tls.Config {
	config := given.Clone()
	if files != nil {
		config = &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return files.current(), nil }}
	}
	if config != nil { // WebSockets, the bulk of our traffic, need HTTP/1.1.
		config.NextProtos = append([]string{"http/1.1"}, config.NextProtos...)
	}
	return config
}

// current returns the pair in the files or, while they hold none (as halfway
// through a renewal), the last good one.
func (c *certificate) current() *tls.Certificate {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.stat()
	if unchanged(c.seen[0], now[0]) && unchanged(c.seen[1], now[1]) {
		return c.pair
	}
	c.seen = now
	if err := c.loadLocked(); err != nil {
		c.log.Warn("keeping the previous TLS certificate", "error", err)
	} else {
		c.log.Info("reloaded the TLS certificate", "expires", c.pair.Leaf.NotAfter)
	}
	return c.pair
}

// covers reports whether there is a certificate, and it is for the host name.
func (c *certificate) covers(name string) bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.pair.Leaf.VerifyHostname(name) == nil
}

func (c *certificate) loadLocked() error {
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return fmt.Errorf("TLS certificate %s with key %s: %w", c.certFile, c.keyFile, err)
	}
	c.pair = &pair
	return nil
}

// stat gives nil for a file that is missing; loading it tells why.
func (c *certificate) stat() (files [2]os.FileInfo) {
	files[0], _ = os.Stat(c.certFile)
	files[1], _ = os.Stat(c.keyFile)
	return files
}

func unchanged(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
}
