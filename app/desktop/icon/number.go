package icon

import (
	"math"
	"slices"
)

type point struct{ x, y float64 }

// number is the shape of count, or of "9+", in round-ended strokes.
func number(count int) func(x, y float64) bool {
	const halfStroke = 1.9
	line := digit(min(count, 9))
	return func(x, y float64) bool {
		if count > 9 {
			if roundedBox(x-8, y, 4.5, 1.4, 1) || roundedBox(x-8, y, 1.4, 4.5, 1) {
				return true
			}
			x, y = (x+5.5)*1.1, y*1.1
		}
		for i := 1; i < len(line); i++ {
			if fromSegment(x, y, line[i-1], line[i]) <= halfStroke {
				return true
			}
		}
		return false
	}
}

// digit is the path of a pen that writes n, from 1 to 9, 17 units high.
func digit(n int) []point {
	switch n {
	case 1:
		return []point{{-4, -5}, {1, -8.5}, {1, 8.5}}
	case 2:
		return append(arc(0, -3.7, 4.8, 190, 400), point{-5, 8.5}, point{5.2, 8.5})
	case 3:
		return slices.Concat(arc(0, -4.4, 4.1, 205, 450), arc(0, 4, 4.5, 270, 515))
	case 4:
		return []point{{3, 8.5}, {3, -8.5}, {-6, 4}, {6, 4}}
	case 5:
		return append([]point{{4.5, -8.5}, {-3.3, -8.5}}, arc(-0.2, 3.3, 5.2, 225, 505)...)
	case 6:
		return append([]point{{1.8, -8.5}}, arc(0, 3.5, 5, 210, -150)...)
	case 7:
		return []point{{-5.2, -8.5}, {5.2, -8.5}, {-2, 8.5}}
	case 8:
		return slices.Concat(arc(0, -4.6, 3.9, 90, 450), arc(0, 3.9, 4.6, 270, 630))
	default:
		return append([]point{{-1.8, 8.5}}, arc(0, -3.5, 5, 30, -330)...)
	}
}

// arc runs between two angles, in degrees clockwise from three o'clock.
func arc(x, y, radius, from, to float64) []point {
	const steps = 16
	points := make([]point, steps+1)
	for i := range points {
		sin, cos := math.Sincos((from + (to-from)*float64(i)/steps) * math.Pi / 180)
		points[i] = point{x + radius*cos, y + radius*sin}
	}
	return points
}

func fromSegment(x, y float64, a, b point) float64 {
	dx, dy := b.x-a.x, b.y-a.y
	var along float64
	if length := dx*dx + dy*dy; length > 0 {
		along = min(max(((x-a.x)*dx+(y-a.y)*dy)/length, 0), 1)
	}
	return math.Hypot(x-a.x-along*dx, y-a.y-along*dy)
}
