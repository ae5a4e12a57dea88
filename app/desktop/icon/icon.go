// Package icon draws the tray icon, two doors on a plate, in each of its states.
package icon

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
	"math"
)

// A Look is a state of the icon. The zero value is idle.
type Look struct {
	Count                int
	Paused, Disconnected bool
}

var (
	navy  = color.NRGBA{0x1d, 0x24, 0x33, 0xff}
	slate = color.NRGBA{0x3b, 0x47, 0x63, 0xff} // navy would vanish on a dark panel
	amber = color.NRGBA{0xff, 0xb2, 0x24, 0xff}
	red   = color.NRGBA{0xd9, 0x36, 0x36, 0xff}
	grey  = color.NRGBA{0x76, 0x7b, 0x85, 0xff}
	white = color.NRGBA{0xff, 0xff, 0xff, 0xff}
	black = color.NRGBA{A: 0xff}
)

// Colour draws look, size pixels square.
func Colour(look Look, size int) *image.NRGBA { return draw(size, 4, colourPainter(look)) }

// Sharp is [Colour] without smoothing: each pixel is opaque or clear.
func Sharp(look Look, size int) *image.NRGBA { return draw(size, 1, colourPainter(look)) }

// Template draws look in black, for macOS to tint. It leaves the count out.
func Template(look Look, size int) *image.NRGBA {
	const enlarged = 0.6
	return draw(size, 4, func(x, y float64) color.NRGBA {
		var inked bool
		switch {
		case look.Disconnected:
			inked = struckDoors(x*enlarged, y*enlarged)
		case look.Paused:
			inked = plate(x, y) && !bars(x, y)
		case look.Count > 0:
			inked = plate(x, y) && !doors(x, y)
		default:
			inked = doors(x*enlarged, y*enlarged)
		}
		if inked {
			return black
		}
		return color.NRGBA{}
	})
}

// A painter gives the colour at a point of a square that runs from -16 to 16.
type painter func(x, y float64) color.NRGBA

func colourPainter(look Look) painter {
	ground, ink, mark := slate, white, doors
	switch {
	case look.Disconnected:
		ground, mark = grey, struckDoors
	case look.Paused:
		ground, mark = red, bars
	case look.Count > 0:
		ground, ink, mark = amber, navy, number(look.Count)
	}
	return func(x, y float64) color.NRGBA {
		switch {
		case !plate(x, y):
			return color.NRGBA{}
		case mark(x, y):
			return ink
		default:
			return ground
		}
	}
}

// draw averages samples² points for each pixel.
func draw(size, samples int, paint painter) *image.NRGBA {
	picture := image.NewNRGBA(image.Rect(0, 0, size, size))
	at := func(pixel, sample int) float64 {
		return (float64(pixel*samples+sample)+0.5)*32/float64(size*samples) - 16
	}
	for pixel := range size * size {
		x, y, count := pixel%size, pixel/size, samples*samples
		var r, g, b, a int
		for sample := range count {
			c := paint(at(x, sample%samples), at(y, sample/samples))
			r, g, b, a = r+int(c.R), g+int(c.G), b+int(c.B), a+int(c.A)
		}
		picture.Set(x, y, color.RGBA{uint8(r / count), uint8(g / count), uint8(b / count), uint8(a / count)})
	}
	return picture
}

func roundedBox(x, y, halfWidth, halfHeight, radius float64) bool {
	return math.Hypot(max(math.Abs(x)-halfWidth+radius, 0), max(math.Abs(y)-halfHeight+radius, 0)) <= radius
}

func plate(x, y float64) bool { return roundedBox(x, y, 15.5, 15.5, 8) }
func doors(x, y float64) bool { return math.Abs(x) >= 1.7 && math.Hypot(x, y) <= 9.5 }
func bars(x, y float64) bool  { return roundedBox(math.Abs(x)-4.5, y, 2.5, 8, 1.2) }

func struckDoors(x, y float64) bool {
	fromStroke := fromSegment(x, y, point{-8, 8}, point{8, -8})
	return fromStroke <= 1.2 || fromStroke > 3 && doors(x, y)
}

// PNG encodes picture.
func PNG(picture *image.NRGBA) []byte {
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // a buffer takes any write
	return file.Bytes()
}

// ICO encodes a square picture of under 256 pixels as a Windows icon that holds one PNG.
func ICO(picture *image.NRGBA) []byte {
	const headerLength = 22
	content, size := PNG(picture), byte(picture.Rect.Dx())
	file := []byte{0, 0, 1, 0, 1, 0, size, size, 0, 0, 1, 0, 32, 0}
	file = binary.LittleEndian.AppendUint32(file, uint32(len(content)))
	file = binary.LittleEndian.AppendUint32(file, headerLength)
	return append(file, content...)
}
