package ledger

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	recordsBucket = "panemux"
	claimsBucket  = "panemux_claims"

	// The records' description is this, the alias of keyProbe, and a random name for this one ledger.
	formatName = "panemux-1"
	keyProbe   = "the hubs' key"

	// claimLife is above the time for which a ticket is good, or a mark is worth delivering.
	claimLife = 2 * time.Hour

	// markerLife is how long the store remembers a removal. A copy that is half as old is read again from the start.
	markerLife = 24 * time.Hour

	clusterReplicas = 3
	// creationTime lets the servers choose a leader for a new bucket.
	creationTime = 10 * time.Second
)

// ErrForeign is wrapped by the error for a store that this hub cannot share, however long it waits.
var ErrForeign = errors.New("this hub cannot join the others")

// buckets are one ledger's place in NATS.
type buckets struct {
	description     string
	records, claims jetstream.KeyValue
}

func streamOf(bucket string) string   { return "KV_" + bucket }
func subjectsOf(bucket string) string { return "$KV." + bucket + "." }

// look returns the stream of the records as its leader sees it.
func (l *Ledger) look() (jetstream.Stream, error) {
	stream, err := request(l, func(ctx context.Context) (jetstream.Stream, error) { return l.js.Stream(ctx, streamOf(recordsBucket)) })
	if err != nil {
		return nil, err
	}
	// Without a leader any server answers, from what it happens to have.
	if group := stream.CachedInfo().Cluster; group != nil && group.Name != "" && group.Leader == "" {
		return nil, errors.New("JetStream has no leader")
	}
	return stream, nil
}

// create makes a bucket as nats.go would, except that only its leader answers reads: another server may not have heard of a revocation.
func (l *Ledger) create(bucket, description string, life time.Duration) error {
	config := jetstream.StreamConfig{
		Name: streamOf(bucket), Description: description, Subjects: []string{subjectsOf(bucket) + ">"}, Storage: jetstream.FileStorage,
		MaxMsgsPerSubject: 1, MaxAge: life, Discard: jetstream.DiscardNew, AllowRollup: true, DenyDelete: true, Replicas: 1,
	}
	if l.config.Conn.ConnectedClusterName() != "" {
		config.Replicas = clusterReplicas
	}
	ctx, cancel := context.WithTimeout(l.ctx, creationTime)
	defer cancel()
	if _, err := l.js.CreateStream(ctx, config); err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return fmt.Errorf("cannot make the bucket %s: %w", bucket, err)
	}
	return nil
}

func (l *Ledger) createRecords() error {
	return l.create(recordsBucket, strings.Join([]string{formatName, l.config.Key.Alias(keyProbe), rand.Text()}, " "), 0)
}

// bind checks that the records with this description are ones that it can read.
func (l *Ledger) bind(description string) (b *buckets, err error) {
	switch words := strings.Fields(description); {
	case len(words) != 3 || words[0] != formatName:
		return nil, fmt.Errorf("%w: the bucket %s is from a later version, or another program", ErrForeign, recordsBucket)
	case words[1] != l.config.Key.Alias(keyProbe):
		return nil, fmt.Errorf("%w: the other hubs have another SSH host key; give them all the same, with --ssh-host-key", ErrForeign)
	}
	open := func(bucket string) (jetstream.KeyValue, error) {
		return request(l, func(ctx context.Context) (jetstream.KeyValue, error) { return l.js.KeyValue(ctx, bucket) })
	}
	b = &buckets{description: description}
	if b.claims, err = open(claimsBucket); errors.Is(err, jetstream.ErrBucketNotFound) {
		if err = l.create(claimsBucket, formatName, claimLife); err == nil {
			b.claims, err = open(claimsBucket)
		}
	}
	if err != nil {
		return nil, err
	}
	b.records, err = open(recordsBucket)
	return b, err
}

// replace stores sealed, or with nil a removal, if the key still has that revision, which is 0 if it had no record.
// To have the wanted record already is no failure: the answer to an earlier try may have been lost.
func (b *buckets) replace(l *Ledger, key string, revision uint64, sealed []byte) (overtaken bool, err error) {
	_, err = request(l, func(ctx context.Context) (uint64, error) {
		switch {
		case sealed == nil:
			return 0, b.records.Delete(ctx, key, jetstream.LastRevision(revision))
		case revision == 0:
			return b.records.Create(ctx, key, sealed)
		}
		return b.records.Update(ctx, key, sealed, revision)
	})
	if !isConflict(err) {
		return false, err
	}
	present, err := request(l, func(ctx context.Context) (jetstream.KeyValueEntry, error) { return b.records.Get(ctx, key) })
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return sealed != nil, nil
	}
	return err == nil && !bytes.Equal(present.Value(), sealed), err
}

// sweep clears out the markers of old removals.
func (l *Ledger) sweep() error {
	b := l.standing.Load().buckets
	if b == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(l.ctx, time.Minute)
	defer cancel()
	return b.records.PurgeDeletes(ctx, jetstream.DeleteMarkersOlderThan(markerLife))
}

// Claim reports whether this is the first claim of name, on any hub, in the last two hours.
func (l *Ledger) Claim(name string) (first bool, err error) {
	b := l.standing.Load().buckets
	if b == nil {
		return false, l.Ready()
	}
	key, mine := l.config.Key.Alias(name), rand.Text()
	err = l.persist(func() error {
		_, err := request(l, func(ctx context.Context) (uint64, error) { return b.claims.Update(ctx, key, []byte(mine), 0) })
		if first = err == nil; !isConflict(err) {
			return err
		}
		// It may be this claim, from a try whose answer was lost.
		held, err := request(l, func(ctx context.Context) (jetstream.KeyValueEntry, error) { return b.claims.Get(ctx, key) })
		first = err == nil && string(held.Value()) == mine
		return err
	})
	return first, err
}

func isConflict(err error) bool {
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	return refused && refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence
}
