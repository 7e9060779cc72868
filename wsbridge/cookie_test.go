package wsbridge

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/binary"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/ssh"
)

func sealerWithKey(t *testing.T, seed byte) *sealer {
	t.Helper()
	signer, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(append(make([]byte, ed25519.SeedSize-1), seed)))
	if err != nil {
		t.Fatal(err)
	}
	s, err := newSealer(signer)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestASealOpensOnlyForItsServerUseAndTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := sealerWithKey(t, 1)
		want := login{token: "a token; with = anything", browser: "this one"}
		sealed := s.wrap(entrySeal, want)
		if got, _ := sealerWithKey(t, 1).unwrap(entrySeal, sealed); got != want {
			t.Errorf("after a restart the seal holds %+v", got)
		}
		if _, ok := sealerWithKey(t, 2).unwrap(entrySeal, sealed); ok {
			t.Error("another server opened it")
		}
		if _, ok := s.unwrap(loginSeal, sealed); ok {
			t.Error("it served as a login")
		}
		for _, damaged := range []string{"", "!", sealed[:8], sealed[:len(sealed)-4]} {
			if _, ok := s.unwrap(entrySeal, damaged); ok {
				t.Errorf("%q opened", damaged)
			}
		}
		time.Sleep(entrySeal.life + time.Second)
		if _, ok := s.unwrap(entrySeal, sealed); ok {
			t.Error("it outlived its time")
		}
	})
}

func TestACookieOfTheFirstReleaseOpensAndKeepsItsBrowser(t *testing.T) {
	s := sealerWithKey(t, 1)
	open := func() login {
		plain := append(binary.BigEndian.AppendUint64(nil, uint64(time.Now().Add(time.Hour).Unix())), "token"...)
		l, _ := s.unwrap(loginSeal, base64.RawURLEncoding.EncodeToString(s.aead.Seal(nil, nil, plain, []byte("login1"))))
		return l
	}
	one, another := open(), open()
	if one.token != "token" || one.browser == another.browser {
		t.Errorf("two browsers' cookies hold %+v and %+v", one, another)
	}
	if renewed, _ := s.unwrap(loginSeal, s.wrap(loginSeal, one)); renewed != one {
		t.Errorf("%+v was renewed as %+v", one, renewed)
	}
}
