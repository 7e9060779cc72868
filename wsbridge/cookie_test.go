package wsbridge

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/binary"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/ssh"
)

func sealerWithKey(t *testing.T, seed byte) *sealer {
	t.Helper()
	return sealerOf(t, ed25519.NewKeyFromSeed(append(make([]byte, ed25519.SeedSize-1), seed)))
}

func sealerOf(t *testing.T, hostKey crypto.Signer) *sealer {
	t.Helper()
	signer, err := ssh.NewSignerFromKey(hostKey)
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
		l, _ := s.unwrap(loginSeal, base64.RawURLEncoding.EncodeToString(s.key.Seal(plain, "login1")))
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

func TestTheKeyOfCookiesIsThatOfEarlierReleases(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // Its clock is at the time when this was sealed.
		const sealed = "Hzdf-KX-S2wWccmETLd90XN49URoDePNyd0KR8LmSzA1XUUK25k4xTbvz1hqiKrEPQ"
		if got, _ := sealerWithKey(t, 1).unwrap(loginSeal, sealed); got != (login{token: "token", browser: "browser"}) {
			t.Errorf("the cookie holds %+v", got)
		}
	})
}

func TestACookieOutlastsARestartWithAnRSAHostKey(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	want := login{token: "token", browser: "browser"}
	if got, _ := sealerOf(t, key).unwrap(loginSeal, sealerOf(t, key).wrap(loginSeal, want)); got != want {
		t.Errorf("the cookie holds %+v", got)
	}
}
