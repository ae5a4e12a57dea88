// Package packed is the form in which stores keep a request.
package packed

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
)

// A Request is JSON, less the arguments of an open request, which must keep every byte.
type Request struct {
	Data, Args, Edit []byte
}

// Pack encodes req.
func Pack(req gateway.Request) (p Request, err error) {
	if req.Open() {
		p.Args, p.Edit = req.Call.Args, req.Decision.Args
		req.Call.Args, req.Decision.Args = nil, nil
	}
	p.Data, err = json.Marshal(&req, jsontext.AllowInvalidUTF8(true))
	return p, err
}

// Unpack undoes [Pack].
func (p Request) Unpack() (req gateway.Request, err error) {
	err = json.Unmarshal(p.Data, &req)
	if len(p.Args) > 0 {
		req.Call.Args = p.Args
	}
	if len(p.Edit) > 0 {
		req.Decision.Args = p.Edit
	}
	return req, err
}
