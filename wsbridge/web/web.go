// Package web serves the browser workspace, which is embedded in the binary.
package web

import (
	"embed"
	"fmt"
	"io/fs"
	"net/http"
)

//go:embed app
var embedded embed.FS

//go:embed worker/service-worker.js
var serviceWorker []byte

// Handler serves the workspace at /, /s/ID and /s/HOST/ID, its files under /app/, and its
// service worker, which has to be at the top to have the whole site as its scope.
// None of them is secret, so none needs a credential. The page uses only
// relative addresses: mount the handler under any prefix, and strip it.
func Handler() http.Handler {
	handler, err := newHandler(embedded)
	if err != nil {
		panic(fmt.Errorf("web: the embedded app is damaged: %w", err))
	}
	return handler
}

func newHandler(files fs.FS) (http.Handler, error) {
	assets, err := loadAssets(files)
	if err != nil {
		return nil, err
	}
	routes := http.NewServeMux()
	for pattern, root := range map[string]string{"GET /{$}": "./", "GET /s/{id}": "../", "GET /s/{host}/{id}": "../../"} {
		page, err := newPage(assets, root)
		if err != nil {
			return nil, err
		}
		routes.Handle(pattern, page)
	}
	routes.Handle("GET /app/", assets)
	for name, icon := range icons {
		routes.Handle("GET /"+name, icon.handler(name))
	}
	routes.Handle("GET /service-worker.js", newAsset("service-worker.js", serviceWorker))
	return routes, nil
}
