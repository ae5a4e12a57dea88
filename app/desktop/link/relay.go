package link

import (
	"bufio"
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/airlock/airlock/app/atomicfile"
	"github.com/airlock/airlock/mobileapi"
)

// ServeHTTP forwards a request to the gate, with the app's token.
func (l *Link) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	client, alive, err := l.Client(r.Context())
	if err != nil {
		mobileapi.WriteError(w, err)
		return
	}
	// A web view's request has no context that ends.
	client.Proxy().ServeHTTP(w, r.WithContext(alive))
}

// Relay passes the gate's event stream to emit, in whole lines. It returns when
// ctx or the stream ends, or the stream goes silent.
func (l *Link) Relay(ctx context.Context, emit func(text string)) error {
	client, alive, err := l.Client(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(alive, cancel)()
	silence := time.AfterFunc(2*mobileapi.PingInterval, cancel)
	defer silence.Stop()

	body, err := client.Open(ctx, http.MethodGet, "/mobile/approvals/stream?extended=1&args=text", nil)
	if err != nil {
		return err
	}
	defer body.Close()
	for lines := bufio.NewReaderSize(body, 64<<10); ; {
		text, err := lines.ReadString('\n')
		if err != nil {
			return err
		}
		silence.Reset(2 * mobileapi.PingInterval)
		// Each emit runs a script in the window, so take all the lines at hand.
		atHand, _ := lines.Peek(lines.Buffered())
		atHand = atHand[:bytes.LastIndexByte(atHand, '\n')+1]
		emit(text + string(atHand))
		_, _ = lines.Discard(len(atHand))
	}
}

// Download saves the answer to a GET of apiPath. A failure leaves any file at path as it was.
func (l *Link) Download(ctx context.Context, apiPath, path string) error {
	client, alive, err := l.Client(ctx)
	if err != nil {
		return err
	}
	body, err := client.Open(alive, http.MethodGet, apiPath, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	return atomicfile.Replace(path, body, nil)
}
