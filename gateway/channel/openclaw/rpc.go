package openclaw

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway/channel"
)

const (
	protocol = 4
	// OpenClaw takes client ids and modes only from lists of its own.
	clientID, clientMode = "gateway-client", "backend"
	role, scope          = "operator", "operator.approvals"

	callLimit = 30 * time.Second
	maxFrame  = 64 << 20
)

type params map[string]any

type frame struct {
	Type    string         `json:"type"`
	ID      string         `json:"id"`
	Event   string         `json:"event"`
	OK      bool           `json:"ok"`
	Payload jsontext.Value `json:"payload"`
	Error   refusal        `json:"error"`
}

// A refusal is OpenClaw's answer to a call that it did not carry out.
type refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r refusal) Error() string { return "OpenClaw refused: " + r.Message }

// A conn is used by one goroutine.
type conn struct {
	socket *websocket.Conn
	frames chan frame // closed when the connection is lost
	lost   error
	close  func()
	// events are those that came while a call waited.
	events []frame
	// silence is how long a live gateway may say nothing.
	silence time.Duration
}

// dial signs in. OpenClaw shows name as who resolved an approval.
func (c *claw) dial(ctx context.Context, name string, capabilities ...string) (*conn, error) {
	key, err := c.deviceKey(ctx)
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	socket, _, err := websocket.Dial(limited, c.address(), &websocket.DialOptions{HTTPClient: channel.HTTPClient()}) //nolint:bodyclose // the library does
	if err != nil {
		return nil, fmt.Errorf("could not reach OpenClaw: %w", channel.WithoutURL(err))
	}
	socket.SetReadLimit(maxFrame)
	reading, stop := context.WithCancel(ctx)
	link := &conn{socket: socket, frames: make(chan frame)}
	link.close = func() {
		stop()
		for range link.frames { //nolint:revive // until the reader has gone
		}
	}
	go link.read(reading)
	if err := link.signIn(limited, key, c.Token, name, capabilities); err != nil {
		link.close()
		return nil, err
	}
	return link, nil
}

// deviceKey is kept, since OpenClaw pairs with a device once and shows it only its own approvals.
func (c *claw) deviceKey(ctx context.Context) (ed25519.PrivateKey, error) {
	seed, err := c.desk.Recall(ctx, "device")
	if err == nil && len(seed) != ed25519.SeedSize {
		seed = make([]byte, ed25519.SeedSize)
		rand.Read(seed)
		err = c.desk.Remember(ctx, "device", seed)
	}
	if err != nil {
		return nil, err
	}
	return ed25519.NewKeyFromSeed(seed), nil
}

func (c *conn) read(ctx context.Context) {
	defer close(c.frames)
	defer c.socket.CloseNow() //nolint:errcheck // it has failed already
	for {
		var f frame
		_, data, err := c.socket.Read(ctx)
		if err == nil {
			err = decode(data, &f)
		}
		if err != nil {
			c.lost = fmt.Errorf("lost the connection to OpenClaw: %w", err)
			return
		}
		c.frames <- f
	}
}

// decode takes the halves of a character that JavaScript leaves when it cuts a string.
func decode(data []byte, into any) error {
	return json.Unmarshal(data, into, jsontext.AllowInvalidUTF8(true))
}

// await returns the first frame that is wanted, and keeps the events before it.
func (c *conn) await(ctx context.Context, wanted func(frame) bool) (frame, error) {
	for {
		select {
		case <-ctx.Done():
			return frame{}, fmt.Errorf("OpenClaw did not answer: %w", ctx.Err())
		case f, open := <-c.frames:
			switch {
			case !open:
				return f, c.lost
			case wanted(f):
				return f, nil
			case f.Type == "event":
				c.events = append(c.events, f)
			}
		}
	}
}

func (c *conn) call(ctx context.Context, method string, args params, result any) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	id := rand.Text()
	request, err := json.Marshal(params{"type": "req", "id": id, "method": method, "params": args})
	if err != nil {
		return err
	}
	if err := c.socket.Write(ctx, websocket.MessageText, request); err != nil {
		return fmt.Errorf("lost the connection to OpenClaw: %w", err)
	}
	answer, err := c.await(ctx, func(f frame) bool { return f.Type == "res" && f.ID == id })
	switch {
	case err != nil:
		return err
	case !answer.OK:
		return answer.Error
	}
	return decode(answer.Payload, result)
}

func (c *conn) signIn(ctx context.Context, key ed25519.PrivateKey, token, name string, capabilities []string) error {
	opening, err := c.await(ctx, func(f frame) bool { return f.Event == "connect.challenge" })
	if err != nil {
		return err
	}
	var challenge struct {
		Nonce string `json:"nonce"`
		Time  int64  `json:"ts"`
	}
	if err := decode(opening.Payload, &challenge); err != nil {
		return err
	}
	public, encode := key.Public().(ed25519.PublicKey), base64.RawURLEncoding.EncodeToString
	device := fmt.Sprintf("%x", sha256.Sum256(public))
	claim := strings.Join([]string{"v3", device, clientID, clientMode, role, scope, fmt.Sprint(challenge.Time), token, challenge.Nonce, runtime.GOOS, ""}, "|")
	var hello struct {
		Auth struct {
			Scopes []string `json:"scopes"`
		} `json:"auth"`
		Policy struct {
			TickMs int64 `json:"tickIntervalMs"`
		} `json:"policy"`
	}
	err = c.call(ctx, "connect", params{
		"minProtocol": protocol, "maxProtocol": protocol, "role": role, "scopes": []string{scope}, "auth": params{"token": token}, "caps": capabilities,
		"client": params{"id": clientID, "mode": clientMode, "displayName": name, "version": "1", "platform": runtime.GOOS},
		"device": params{"id": device, "publicKey": encode(public), "signature": encode(ed25519.Sign(key, []byte(claim))), "signedAt": challenge.Time, "nonce": challenge.Nonce},
	}, &hello)
	switch refused, _ := errors.AsType[refusal](err); {
	case refused.Code == "NOT_PAIRED":
		return fmt.Errorf(`%w: approve Airlock there with "openclaw devices approve"`, err)
	case err != nil:
		return err
	case !slices.Contains(hello.Auth.Scopes, scope):
		return errors.New("OpenClaw did not grant the scope " + scope)
	}
	c.silence = 2 * max(time.Duration(hello.Policy.TickMs)*time.Millisecond, callLimit)
	return nil
}
