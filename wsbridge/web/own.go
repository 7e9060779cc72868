package web

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

const (
	bundleDir      = "app/bundle/" // filled by `npm run vendor`; absent after a bare `go build`
	bundleContents = bundleDir + "contents.json"
)

//go:embed entries.json
var entriesJSON []byte

// ownFiles are the files of the app itself that the page loads.
type ownFiles struct {
	Styles  []string `json:"styles"`
	Scripts []string `json:"scripts"`
	// Modules are what the scripts import. The browser asks for them all at
	// once, instead of one level of imports per round trip.
	Modules []string `json:"modules"`
}

// A bundle is the app in a few files.
type bundle struct {
	ownFiles
	Sources map[string]string `json:"sources"` // the digest of each file that it was made from
}

// locateOwnFiles gives the bundle, or the sources themselves if there is none
// or they have been edited since.
func locateOwnFiles(assets assetSet) (files ownFiles, err error) {
	if contents, ok := assets[bundleContents]; ok {
		var b bundle
		if err := json.Unmarshal(contents.content(), &b); err != nil {
			return files, fmt.Errorf("%s: %w", bundleContents, err)
		}
		if b.isMadeFrom(assets) {
			return b.ownFiles, nil
		}
	}
	if err := json.Unmarshal(entriesJSON, &files); err != nil {
		return files, fmt.Errorf("entries.json: %w", err)
	}
	files.Modules = slices.DeleteFunc(slices.Sorted(maps.Keys(assets)), func(name string) bool {
		return path.Ext(name) != ".js" || name == bootScript || strings.HasPrefix(name, vendorDir) || strings.HasPrefix(name, bundleDir)
	})
	return files, nil
}

func (b bundle) isMadeFrom(assets assetSet) bool {
	for name, digest := range b.Sources {
		if source, ok := assets[name]; !ok || source.digest != digest {
			return false
		}
	}
	return true
}
