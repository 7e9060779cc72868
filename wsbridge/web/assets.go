package web

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"
)

// asset is one file, ready to be served plain or compressed.
type asset struct {
	name    string
	content func() []byte
	digest  string
	gzipped func() []byte
	brotli  func() []byte // only if the build has made it
}

func newAsset(name string, content []byte) *asset {
	return newLazyAsset(name, func() []byte { return content })
}

// newLazyAsset keeps no copy of the content.
func newLazyAsset(name string, content func() []byte) *asset {
	sum := sha256.Sum256(content())
	return &asset{
		name:    name,
		content: content,
		digest:  fmt.Sprintf("%x", sum[:12]),
		gzipped: sync.OnceValue(func() []byte {
			var packed bytes.Buffer
			packer := gzip.NewWriter(&packed)
			_, _ = packer.Write(content()) // a bytes.Buffer takes everything
			_ = packer.Close()
			return packed.Bytes()
		}),
	}
}

func (a *asset) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Type", contentType(a.name))
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", cacheControl(a.name))
	header.Add("Vary", "Accept-Encoding")
	content, version := a.content, a.digest
	if a.brotli != nil && accepts(r, "br") {
		header.Set("Content-Encoding", "br")
		content, version = a.brotli, version+"-br"
	} else if accepts(r, "gzip") {
		header.Set("Content-Encoding", "gzip")
		content, version = a.gzipped, version+"-gzip"
	}
	header.Set("ETag", strconv.Quote(version))
	http.ServeContent(w, r, a.name, time.Time{}, bytes.NewReader(content()))
}

// cacheControl has browsers ask each time, so that an upgrade shows at once, but for files whose names change when they do.
func cacheControl(name string) string {
	if strings.HasPrefix(name, vendorDir) || strings.HasPrefix(name, bundleDir) && name != bundleContents {
		return "max-age=31536000, immutable"
	}
	return "no-cache"
}

func contentType(name string) string {
	if known := mime.TypeByExtension(path.Ext(name)); known != "" {
		return known
	}
	return "text/plain; charset=utf-8" // licences
}

func accepts(r *http.Request, encoding string) bool {
	for offer := range strings.SplitSeq(r.Header.Get("Accept-Encoding"), ",") {
		if coding, params, _ := mime.ParseMediaType(offer); coding == encoding {
			weight, err := strconv.ParseFloat(params["q"], 64)
			return err != nil || weight > 0
		}
	}
	return false
}

// assetSet holds the app's files by their address, less the leading slash.
type assetSet map[string]*asset

func loadAssets(files fs.FS) (assetSet, error) {
	assets := assetSet{}
	err := fs.WalkDir(files, "app", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content := func() []byte {
			data, _ := fs.ReadFile(files, name) // They are embedded.
			return data
		}
		// The walk is in order, so a file comes before its compressed copy.
		if plain, ok := assets[strings.TrimSuffix(name, ".br")]; ok {
			plain.brotli = content
		} else {
			assets[name] = newLazyAsset(name, content)
		}
		return nil
	})
	return assets, err
}

func (s assetSet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	file, ok := s[strings.TrimPrefix(r.URL.Path, "/")]
	if !ok {
		http.NotFound(w, r)
		return
	}
	file.ServeHTTP(w, r)
}
