package web

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"net/http"
	"strings"
)

const (
	bootScript = "app/boot.js"
	vendorDir  = "app/third_party/" // filled by `npm run vendor`; absent after a bare `go build`
	cdn        = "https://cdn.jsdelivr.net/npm/"
)

var (
	//go:embed page.html
	pageSource string

	//go:embed libraries.json
	librariesJSON []byte
)

// library is one pinned file of an npm package.
type library struct {
	Specifier string `json:"specifier"` // what modules import it as; empty for a style sheet
	Path      string `json:"path"`      // package@version/file, under vendorDir and cdn alike
	Integrity string `json:"integrity"`
	URL       string `json:"-"`
}

// page is the workspace's HTML, for addresses at one depth below the root.
type page struct {
	html   *asset
	policy string
}

// newPage renders the page. root is the relative address that leads from the
// page to the top of the site.
func newPage(assets assetSet, root string) (*page, error) {
	libraries, err := locateLibraries(assets, root)
	if err != nil {
		return nil, err
	}
	imports, err := importMap(libraries)
	if err != nil {
		return nil, err
	}
	own, err := locateOwnFiles(assets)
	if err != nil {
		return nil, err
	}
	// Inline, since it has to run before any relative address is used, and a file would cost a round trip.
	boot := assets[bootScript].content()
	layout, err := template.New("page").Parse(pageSource)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = layout.Execute(&html, map[string]any{
		"Root":      root,
		"Libraries": libraries,
		"Own":       own,
		"Boot":      template.HTML(`<script>` + string(boot) + `</script>`),
		// json.Marshal has escaped whatever could end the element.
		"ImportMap": template.HTML(`<script type="importmap">` + string(imports) + `</script>`),
	})
	return &page{
		html:   newAsset("page.html", html.Bytes()),
		policy: securityPolicy(libraries, boot, imports),
	}, err
}

func (p *page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", p.policy)
	w.Header().Set("Referrer-Policy", "same-origin") // the address may hold a token
	p.html.ServeHTTP(w, r)
}

// locateLibraries gives each library the address of its embedded copy, or
// failing that, of the same file on the CDN.
func locateLibraries(assets assetSet, root string) ([]library, error) {
	var libraries []library
	if err := json.Unmarshal(librariesJSON, &libraries); err != nil {
		return nil, fmt.Errorf("libraries.json: %w", err)
	}
	for i, lib := range libraries {
		if _, ok := assets[vendorDir+lib.Path]; ok {
			libraries[i].URL = root + vendorDir + lib.Path
		} else {
			libraries[i].URL = cdn + lib.Path
		}
	}
	return libraries, nil
}

func importMap(libraries []library) ([]byte, error) {
	imports, integrity := map[string]string{}, map[string]string{}
	for _, lib := range libraries {
		if lib.Specifier != "" {
			imports[lib.Specifier] = lib.URL
			integrity[lib.URL] = lib.Integrity
		}
	}
	return json.Marshal(map[string]any{"imports": imports, "integrity": integrity})
}

// securityPolicy admits our own files, the inline scripts, and each pinned file
// that comes from the CDN. Inline styles are allowed because xterm.js writes
// <style> elements and attributes, and cannot be given a nonce. Its image
// decoders are WebAssembly.
func securityPolicy(libraries []library, inline ...[]byte) string {
	scripts := []string{"script-src", "'self'", "'wasm-unsafe-eval'"}
	for _, script := range inline {
		digest := sha256.Sum256(script)
		scripts = append(scripts, "'sha256-"+base64.StdEncoding.EncodeToString(digest[:])+"'")
	}
	styles := []string{"style-src", "'self'", "'unsafe-inline'"}
	for _, lib := range libraries {
		switch {
		case !strings.HasPrefix(lib.URL, cdn):
		case lib.Specifier == "":
			styles = append(styles, lib.URL)
		default:
			scripts = append(scripts, lib.URL)
		}
	}
	return strings.Join([]string{
		"default-src 'none'", strings.Join(scripts, " "), strings.Join(styles, " "),
		"img-src 'self'", "connect-src 'self'", "manifest-src 'self'", "worker-src 'self'",
		"base-uri 'none'", "form-action 'none'", "frame-ancestors 'self'",
	}, "; ")
}
