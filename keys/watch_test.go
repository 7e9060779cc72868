package keys

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/ssh"
)

func TestWatchEndsWithinASecondOfExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, key, guest, ca := open(t), newKey(t), newKey(t), newSigner(t)
		end := time.Now().Add(time.Minute)
		f.authorize(`expiry-time="`+end.UTC().Format("20060102150405")+`Z" `+keyText(key),
			`cert-authority,principals="ann" `+keyText(ca.PublicKey()))
		_, shared := f.share(ShareRequest{Session: "s1", Life: time.Minute})
		f.share(ShareRequest{Session: "s1", Life: time.Minute, Key: keyText(guest)})
		watches := map[string]context.Context{
			"key":         f.watch(f.login(key)),
			"certificate": f.watch(f.login(certify(t, ca, func(c *ssh.Certificate) { c.ValidBefore = uint64(end.Unix()) }))),
			"token":       f.watch(f.loginToken(f.token("temp", Owner, time.Minute))),
			"share":       f.watch(f.loginToken(shared)),
			"bound share": f.watch(f.login(guest)),
		}
		expect := func(want error) {
			for name, ctx := range watches {
				if cause := context.Cause(ctx); !errors.Is(cause, want) {
					t.Errorf("%s, %v before its end: got %v", name, time.Until(end), cause)
				}
			}
		}
		time.Sleep(time.Minute - time.Millisecond)
		expect(nil)
		time.Sleep(time.Second)
		expect(ErrRevoked)
		if _, err := f.LoginToken(shared, here); err == nil || f.admits(guest) || len(f.Shares())+len(f.Tokens()) > 0 {
			t.Error("an expired credential lives on")
		}
	})
}

func TestWatchEndsOnRemoval(t *testing.T) {
	f, key := open(t), newKey(t)
	_, err := f.AddKey("ann", Owner, keyText(key))
	check(t, err)
	_, shared := f.share(ShareRequest{Session: "s1", Life: time.Hour})
	guest := f.loginToken(shared)
	byKey, byToken, byShare := f.watch(f.login(key)), f.watch(f.loginToken(f.token("ci", Owner, 0))), f.watch(guest)
	bystander := f.watch(f.loginToken(f.token("other", Owner, 0)))

	check(t, f.RemoveKey("ann"))
	wantRevoked(byKey, t)
	check(t, f.RemoveShares(func(s ShareInfo) bool { return s.Session == "s1" }))
	wantRevoked(byShare, t)
	check(t, f.RemoveToken("ci"))
	wantRevoked(byToken, t)
	wantRevoked(f.watch(guest), t)
	check(t, bystander.Err())
}

func TestWatchFollowsTheFile(t *testing.T) {
	f, kept, removed, weakened := open(t), newKey(t), newKey(t), newKey(t)
	f.authorize(keyText(kept), keyText(removed), keyText(weakened))
	keptCtx, removedCtx, weakenedCtx := f.watch(f.login(kept)), f.watch(f.login(removed)), f.watch(f.login(weakened))
	f.write("new", "no-pty "+keyText(weakened)+"\n"+`expiry-time="29990101" `+keyText(kept)+" new comment")
	check(t, os.Rename(f.sshPath("new"), f.sshPath("authorized_keys")))
	wantRevoked(removedCtx, t)
	wantRevoked(weakenedCtx, t)
	check(t, keptCtx.Err())
}

func TestWatchOutlastsAnEditorsSave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, key := open(t), newKey(t)
		f.authorize(keyText(key))
		ctx := f.watch(f.login(key))
		time.Sleep(pollInterval - settleTime/4)
		f.authorize()
		time.Sleep(settleTime / 2)
		f.authorize(keyText(key))
		time.Sleep(time.Second)
		check(t, ctx.Err())
	})
}

func TestEndedWatchesAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t)
		_, cancel := f.Watch(t.Context(), Local())
		cancel()
		synctest.Wait()
		if n := len(f.watches.all()); n != 0 {
			t.Errorf("%d watches remain", n)
		}
	})
}

func TestTickets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t)
		watcher := f.loginToken(f.token("w", Watcher, 0))
		issue := func(who Identity) string {
			ticket, _, err := f.NewTicket(who)
			check(t, err)
			return ticket
		}
		refused := func(what, ticket string) {
			if _, err := f.LoginTicket(ticket, here); !errors.Is(err, ErrUnknown) {
				t.Errorf("%s: got %v", what, err)
			}
		}
		ticket, late := issue(watcher), issue(watcher)
		if _, err := f.LoginToken(ticket, here); err == nil {
			t.Error("a ticket works as a token")
		}
		who, err := f.LoginTicket(ticket, here)
		check(t, err)
		if got := f.allowed(who, "s1"); got != "view terminal" {
			t.Errorf("a watcher's ticket may %q", got)
		}
		refused("second use", ticket)
		time.Sleep(ticketLife)
		refused("late use", late)

		for range maxTickets {
			ticket = issue(watcher)
		}
		_, _, err = f.NewTicket(watcher)
		wantError(t, err, "still unused")
		issue(Anonymous())
		check(t, f.RemoveToken("w"))
		refused("after its token's removal", ticket)

		_, _, err = f.NewTicket(f.loginWith(`from="192.0.2.7"`))
		wantError(t, err, "restrictions")
	})
}

func TestThrottleNeverStopsAGoodToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := open(t)
		try := func(address string, want error) {
			t.Helper()
			if _, err := f.LoginToken("wrong", netip.MustParseAddr(address)); !errors.Is(err, want) {
				t.Errorf("from %s: got %v, want %v", address, err, want)
			}
		}
		for range maxFailures {
			try("192.0.2.7", ErrUnknown)
			try("2001:db8::1", ErrUnknown)
		}
		try("::ffff:192.0.2.7", ErrTooManyFailures)
		try("2001:db8::2", ErrTooManyFailures)
		try("192.0.2.8", ErrUnknown)
		f.loginToken(f.OwnerToken())
		time.Sleep(failureWindow)
		try("192.0.2.7", ErrUnknown)

		for i, address := 0, here; i < 2*maxAddresses; i, address = i+1, address.Next() {
			f.Failed(address)
		}
		if n := len(f.failures.counts); n != maxAddresses {
			t.Errorf("%d addresses are remembered", n)
		}
		f.loginToken(f.OwnerToken())
	})
}
