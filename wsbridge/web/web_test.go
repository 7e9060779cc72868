package web

import (
	"compress/gzip"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
)

func get(handler http.Handler, target string, header http.Header) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodGet, target, nil)
	request.Header = header
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, request)
	return response
}

// references returns the address of everything that a page loads.
func references(page string) []string {
	var found []string
	for _, match := range regexp.MustCompile(`(?:src|href)="([^"]+)"`).FindAllStringSubmatch(page, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

func TestEverythingThatThePageLoadsIsServedUnderAPrefix(t *testing.T) {
	handler := http.StripPrefix("/a/b", Handler())
	for _, path := range []string{"/a/b/", "/a/b/s/name", "/a/b/s/host/name"} {
		found := references(get(handler, path, nil).Body.String())
		if len(found) == 0 {
			t.Fatalf("%s loads nothing", path)
		}
		for _, reference := range found {
			target, err := (&url.URL{Path: path}).Parse(reference)
			if err != nil {
				t.Fatal(err)
			}
			if strings.HasPrefix(reference, cdn) {
				continue
			}
			response := get(handler, target.String(), nil)
			kind := response.Header().Get("Content-Type")
			if response.Code != http.StatusOK || strings.HasPrefix(kind, "text/html") {
				t.Errorf("%s refers to %s: status %d, %s", path, reference, response.Code, kind)
			}
		}
	}
}

func TestOnlyFilesAreServed(t *testing.T) {
	handler := Handler()
	for _, path := range []string{"/app/", "/app/net", "/app/missing.js", "/page.html", "/s/", "/s/a/b/c"} {
		if code := get(handler, path, nil).Code; code != http.StatusNotFound {
			t.Errorf("GET %s = %d, want 404", path, code)
		}
	}
}

func TestAssetsAreCompressedAndRevalidated(t *testing.T) {
	const path = "/app/main.js"
	handler := Handler()
	plain := get(handler, path, http.Header{"Accept-Encoding": {"gzip;q=0"}})
	packed := get(handler, path, http.Header{"Accept-Encoding": {"br, gzip"}})
	reader, err := gzip.NewReader(packed.Body)
	if err != nil {
		t.Fatal(err)
	}
	if unpacked, err := io.ReadAll(reader); err != nil || string(unpacked) != plain.Body.String() {
		t.Errorf("the compressed file differs from the plain one (error: %v)", err)
	}
	for response, want := range map[*httptest.ResponseRecorder]int{plain: http.StatusNotModified, packed: http.StatusOK} {
		tag := response.Header().Get("ETag")
		if code := get(handler, path, http.Header{"If-None-Match": {tag}}).Code; code != want {
			t.Errorf("asking for the plain file with the tag %s = %d, want %d", tag, code, want)
		}
	}
}

func TestABrotliCopyGoesOnlyToThoseWhoTakeIt(t *testing.T) {
	handler, err := newHandler(fstest.MapFS{bootScript: {}, "app/a.js": {Data: []byte("plain")}, "app/a.js.br": {Data: []byte("packed")}})
	if err != nil {
		t.Fatal(err)
	}
	for offer, want := range map[string]string{"gzip, br": "br:packed", "br;q=0": ":plain", "": ":plain"} {
		response := get(handler, "/app/a.js", http.Header{"Accept-Encoding": {offer}})
		if got := response.Header().Get("Content-Encoding") + ":" + response.Body.String(); got != want {
			t.Errorf("with %q, got %q, want %q", offer, got, want)
		}
	}
}

func TestABundleIsUsedOnlyWhileItsSourcesAreUnchanged(t *testing.T) {
	const source, bundled = "app/main.js", bundleDir + "main-1234.js"
	contents := fmt.Sprintf(`{"scripts":[%q],"sources":{%q:%q}}`, bundled, source, newAsset("", []byte("as bundled")).digest)
	for text, want := range map[string]struct{ script, caching string }{
		"as bundled": {bundled, "max-age=31536000, immutable"},
		"edited":     {source, "no-cache"},
	} {
		handler, err := newHandler(fstest.MapFS{bootScript: {}, source: {Data: []byte(text)}, bundled: {}, bundleContents: {Data: []byte(contents)}})
		if err != nil {
			t.Fatal(err)
		}
		page := get(handler, "/", nil).Body.String()
		if !strings.Contains(page, want.script) || strings.Contains(page, source) == strings.Contains(page, bundled) {
			t.Errorf("%s: the page should load only %s:\n%s", text, want.script, page)
		}
		if caching := get(handler, "/"+want.script, nil).Header().Get("Cache-Control"); caching != want.caching {
			t.Errorf("%s: Cache-Control = %q, want %q", want.script, caching, want.caching)
		}
	}
}

func TestTheCDNIsUsedAndAllowedOnlyForMissingLibraries(t *testing.T) {
	libraries, err := locateLibraries(nil, "")
	if err != nil {
		t.Fatal(err)
	}
	missing := libraries[0]
	files := fstest.MapFS{bootScript: {}}
	for _, lib := range libraries[1:] {
		files[vendorDir+lib.Path] = &fstest.MapFile{}
	}
	handler, err := newHandler(files)
	if err != nil {
		t.Fatal(err)
	}
	response := get(handler, "/", nil)
	for _, reference := range references(response.Body.String()) {
		if strings.HasPrefix(reference, cdn) && reference != missing.URL {
			t.Errorf("the page loads %s, which is embedded", reference)
		}
	}
	policy := response.Header().Get("Content-Security-Policy")
	scripts := regexp.MustCompile(`script-src 'self' 'wasm-unsafe-eval' ('sha256-[^']+' ){2}` + regexp.QuoteMeta(missing.URL) + ";")
	if !scripts.MatchString(policy) || strings.Count(policy, cdn) != 1 {
		t.Errorf("policy = %s; want only %s added to the scripts", policy, missing.URL)
	}
}
