package wsbridge

import (
	"crypto/ed25519"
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
		sealed := s.wrap(entrySeal, "a token; with = anything")
		if token, _ := sealerWithKey(t, 1).unwrap(entrySeal, sealed); token != "a token; with = anything" {
			t.Errorf("after a restart the seal holds %q", token)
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
