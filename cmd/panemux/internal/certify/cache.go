package certify

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"

	"golang.org/x/crypto/acme/autocert"
)

// challengeSuffix, after a domain, is autocert's key for the answer to a challenge that is under way.
const challengeSuffix = "+token"

// A cache keeps each authority's entries apart, or a certificate from a staging one would outlast the change to the real one.
type cache struct {
	shared autocert.Cache
	prefix string
	log    *slog.Logger
}

func newCache(config Config) cache {
	sum := sha256.Sum256([]byte(config.Directory))
	return cache{config.Cache, fmt.Sprintf("%x-", sum[:4]), config.Log}
}

func (c cache) Get(ctx context.Context, key string) ([]byte, error) {
	return c.shared.Get(ctx, c.prefix+key)
}

func (c cache) Delete(ctx context.Context, key string) error {
	return c.shared.Delete(ctx, c.prefix+key)
}

// Put logs its failures, which autocert mostly drops.
func (c cache) Put(ctx context.Context, key string, data []byte) error {
	err := c.shared.Put(ctx, c.prefix+key, data)
	if err != nil {
		c.log.Error("cannot save what --acme has made", "key", key, "cause", err)
	}
	return err
}
