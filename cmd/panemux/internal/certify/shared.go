package certify

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"golang.org/x/crypto/acme/autocert"

	"github.com/panemux/panemux/internal/ledger"
)

// shared is the cache of several hubs. Each also keeps what it has read, so that it can start with a certificate while NATS is away.
type shared struct {
	table *ledger.Table[[]byte]
	own   autocert.Cache
}

// Share returns a cache in a ledger that is yet to be started. It takes from own whatever the ledger lacks.
func Share(l *ledger.Ledger, own autocert.Cache) autocert.Cache {
	return shared{ledger.NewTable[[]byte](l, "certificates", nil), own}
}

func (s shared) Get(ctx context.Context, key string) ([]byte, error) {
	entries, unreached := s.table.Read()
	data, found := entries[key]
	kept, err := s.own.Get(ctx, key)
	switch {
	case found && !bytes.Equal(data, kept):
		_ = s.keep(ctx, key, data) // The ledger has it.
	case !found && err == nil && unreached == nil:
		_ = s.store(key, kept) // The next read tries again.
	}
	if !found {
		return kept, err
	}
	return data, nil
}

func (s shared) Put(ctx context.Context, key string, data []byte) error {
	return errors.Join(s.store(key, data), s.keep(ctx, key, data))
}

func (s shared) Delete(ctx context.Context, key string) error {
	return errors.Join(s.own.Delete(ctx, key), s.table.Edit(func(entries map[string][]byte) error {
		delete(entries, key)
		return nil
	}))
}

func (s shared) store(key string, data []byte) error {
	return s.table.Edit(func(entries map[string][]byte) error {
		entries[key] = data
		return nil
	})
}

func (s shared) keep(ctx context.Context, key string, data []byte) error {
	if strings.HasSuffix(key, challengeSuffix) { // Only the hub that began it would remove it.
		return nil
	}
	return s.own.Put(ctx, key, data)
}
