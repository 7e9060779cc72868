package web

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"net/http"
	"sync"
)

// The picture of app/icon.svg, in its units. Home screens and notifications take only bitmaps.
const (
	iconSide     = 32
	cornerRadius = 7
	strokeWidth  = 2.4
)

var (
	tileColor = color.NRGBA{R: 0x2f, G: 0x6f, B: 0xde}
	strokes   = [][2]point{{{7, 11}, {12, 16}}, {{12, 16}, {7, 21}}, {{19, 7}, {19, 25}}, {{19, 16}, {26, 16}}}
)

type point struct{ x, y float64 }

// An icon is one way to draw that picture.
type icon struct {
	pixels int
	margin float64 // around the picture, in its units
	tile   func(point) float64
}

var icons = map[string]icon{
	"app/icon-192.png":  {192, 0, outsideRoundedTile},
	"app/icon-512.png":  {512, 0, outsideRoundedTile},
	"app/icon-full.png": {512, 3, func(point) float64 { return math.Inf(-1) }}, // the system cuts its own shape from it
	"app/badge.png":     {96, -3, func(point) float64 { return math.Inf(1) }},  // Android uses only its outline
}

// handler draws the icon when it is first asked for.
func (i icon) handler(name string) http.Handler {
	drawn := sync.OnceValue(func() *asset {
		var encoded bytes.Buffer
		_ = png.Encode(&encoded, i.draw()) // a bytes.Buffer takes everything
		return newAsset(name, encoded.Bytes())
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { drawn().ServeHTTP(w, r) })
}

func (i icon) draw() image.Image {
	picture := image.NewNRGBA(image.Rect(0, 0, i.pixels, i.pixels))
	pixel := (iconSide + 2*i.margin) / float64(i.pixels)
	// A pixel whose centre is on an edge is half covered.
	coverage := func(outside float64) float64 { return min(max(0.5-outside/pixel, 0), 1) }
	for y := range i.pixels {
		for x := range i.pixels {
			p := point{(float64(x)+0.5)*pixel - i.margin, (float64(y)+0.5)*pixel - i.margin}
			ink := coverage(outsideStrokes(p))
			alpha := max(ink, coverage(i.tile(p)))
			if alpha == 0 {
				continue
			}
			whiten := func(channel uint8) uint8 { return channel + uint8(float64(255-channel)*ink/alpha) }
			picture.SetNRGBA(x, y, color.NRGBA{whiten(tileColor.R), whiten(tileColor.G), whiten(tileColor.B), uint8(255 * alpha)})
		}
	}
	return picture
}

// outsideRoundedTile is how far p is from the tile, or less than zero within it.
func outsideRoundedTile(p point) float64 {
	const centre, straight = iconSide / 2, iconSide/2 - cornerRadius
	return math.Hypot(max(math.Abs(p.x-centre)-straight, 0), max(math.Abs(p.y-centre)-straight, 0)) - cornerRadius
}

// outsideStrokes is the same for the nearest stroke.
func outsideStrokes(p point) float64 {
	nearest := math.Inf(1)
	for _, stroke := range strokes {
		from, to := stroke[0], stroke[1]
		dx, dy := to.x-from.x, to.y-from.y
		along := min(max(((p.x-from.x)*dx+(p.y-from.y)*dy)/(dx*dx+dy*dy), 0), 1)
		nearest = min(nearest, math.Hypot(p.x-from.x-along*dx, p.y-from.y-along*dy))
	}
	return nearest - strokeWidth/2
}
