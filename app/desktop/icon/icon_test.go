package icon

import (
	"bytes"
	"encoding/binary"
	"image/png"
	"testing"
)

func TestEachStateHasItsOwnPicture(t *testing.T) {
	looks := []Look{{}, {Paused: true}, {Disconnected: true}}
	for count := 1; count <= 10; count++ {
		looks = append(looks, Look{Count: count})
	}
	seen := map[string]Look{}
	for i, look := range looks {
		pictures := [][]byte{Colour(look, 16).Pix}
		if i < 4 { // a template has no count
			pictures = append(pictures, Template(look, 16).Pix)
		}
		for _, picture := range pictures {
			if other, ok := seen[string(picture)]; ok {
				t.Errorf("%+v looks like %+v", look, other)
			}
			seen[string(picture)] = look
		}
	}
}

func TestICOLeadsToItsPicture(t *testing.T) {
	file := ICO(Colour(Look{}, 32))
	length, offset := binary.LittleEndian.Uint32(file[14:]), binary.LittleEndian.Uint32(file[18:])
	picture, err := png.Decode(bytes.NewReader(file[offset : offset+length]))
	if err != nil || picture.Bounds().Dx() != int(file[6]) {
		t.Fatalf("the entry says %d pixels; decoding gave %v", file[6], err)
	}
}
