package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/detach"
)

const (
	// gatewayServer is the name under which a client is taken to reach this gate's MCP gateway.
	gatewayServer = "airlock"
	longestWait   = 365 * 24 * time.Hour
	keepAlive     = 15 * time.Second
	noteLength    = 4000
)

// A Handler serves POST /hook: it rules on calls that the caller runs itself.
type Handler struct {
	Gate *gateway.Gate
	// Authorize returns the agent that sent r. named is the one that it asks to be, if any.
	Authorize func(r *http.Request, named string) (agent string, err error)
	// Machine returns what policy is to know of the caller's computer, given what
	// the caller reported, which may be nothing. Nil passes the report on.
	Machine func(reported []byte) []byte
	// Resolve and HandOver are the MCP gateway's, so that it does not ask about
	// a call again. Both are nil if there is no gateway.
	Resolve  func(exposedName string) (tool string, ok bool)
	HandOver func(cmd *gateway.ApprovedCommand, toolUseID string)

	receipts receipts
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	q, t, status, err := h.receive(w, r)
	if err != nil {
		w.WriteHeader(status)
		writeAnswer(w, denial(err))
		return
	}
	var stop func() // nil unless the call is held
	finish := h.begin(r.Context(), q, t, gateway.Deferred(), gateway.OnHold(func(id string) { stop = announceHold(w, id) }))
	if stop == nil {
		writeAnswer(w, finish())
		return
	}
	await := func() answer {
		defer stop()
		return finish()
	}
	detach.Finish(w, func() { writeAnswer(w, await()) })
}

func writeAnswer(w io.Writer, a answer) {
	// If this fails the caller has gone, and without an answer it denies.
	_ = json.MarshalWrite(w, a, jsontext.PreserveRawStrings(true), jsontext.AllowInvalidUTF8(true))
}

// receive returns the status for its error.
func (h *Handler) receive(w http.ResponseWriter, r *http.Request) (q question, t *translation, status int, err error) {
	q, err = readQuestion(w, r)
	if _, tooBig := errors.AsType[*http.MaxBytesError](err); tooBig {
		return q, nil, http.StatusRequestEntityTooLarge, errTooBig
	} else if err != nil {
		return q, nil, http.StatusBadRequest, err
	}
	agent, err := h.Authorize(r, cmp.Or(q.Agent, q.Client))
	if err != nil {
		// The client's name is only a default, which a token of any name overrides.
		var unknown error
		if agent, unknown = h.Authorize(r, ""); unknown != nil {
			return q, nil, http.StatusUnauthorized, err
		} else if q.Agent != "" {
			return q, nil, http.StatusForbidden, err
		}
	}
	q.Agent = agent
	if t, err = translate(q); err != nil {
		return q, nil, http.StatusBadRequest, err
	}
	if t.call.Machine = []byte(q.Machine); h.Machine != nil {
		t.call.Machine = h.Machine(q.Machine)
	}
	return q, t, http.StatusBadRequest, t.check()
}

// begin puts a question to the gate. finish gives the answer, after any [gateway.Deferred] wait.
func (h *Handler) begin(ctx context.Context, q question, t *translation, opts ...gateway.Option) (finish func() answer) {
	a := answer{Decision: allow}
	switch {
	case q.Stage == probe:
		a = h.probe(t.call)
	case q.Stage != beforeTool:
		a = h.recall(q, t)
	case !t.quiet:
		return h.rule(ctx, q, t, opts)
	}
	a.Tool = t.call.Tool
	return func() answer { return a }
}

// announceHold sends a request's id at once, and then a space now and again, so
// that a proxy does not take the wait for a dead connection.
func announceHold(w http.ResponseWriter, id string) (stop func()) {
	w.Header().Set(heldHeader, id)
	w.Header().Set("X-Accel-Buffering", "no")
	flush := http.NewResponseController(w).Flush
	_ = flush()
	var mu sync.Mutex // guards timer, which is nil once stopped
	var timer *time.Timer
	mu.Lock()
	defer mu.Unlock()
	timer = time.AfterFunc(keepAlive, func() {
		mu.Lock()
		defer mu.Unlock()
		if timer != nil {
			_, _ = io.WriteString(w, " ") // a failure ends the request's context
			_ = flush()
			timer.Reset(keepAlive)
		}
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		timer.Stop()
		timer = nil
	}
}

func readQuestion(w http.ResponseWriter, r *http.Request) (q question, err error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, gateway.MaxCallBytes))
	if err != nil {
		return q, err
	}
	if err := gateway.CheckObject(body); err != nil {
		return q, err
	}
	if err := json.Unmarshal(body, &q); err != nil {
		return q, fmt.Errorf("%w: %w", gateway.ErrInvalid, err)
	}
	if q.Client == "" || q.Tool == "" {
		return q, fmt.Errorf("%w: client and tool are required", gateway.ErrInvalid)
	}
	return q, nil
}

// probe denies if the gate would turn away every call from the agent.
func (h *Handler) probe(call gateway.Call) answer {
	if h.Gate.Paused() != nil {
		return denial(errors.New("the gate is paused; resume it from the menu bar or the dashboard"))
	}
	if verdict := h.Gate.Judge(call); verdict.Rule == gateway.RuleUnknownAgent {
		return denial(errors.New(verdict.Reason))
	}
	return answer{Decision: allow}
}

// recall answers the later stages of a call, from its receipt alone.
func (h *Handler) recall(q question, t *translation) answer {
	found := h.receipts.take(receiptKey(q, t, q.Input))
	switch {
	case q.Stage == atPrompt && found.vouched && h.Gate.Paused() == nil:
		return answer{Decision: allow, Vouched: true}
	case q.Stage == afterTool && found.note != "":
		return answer{Decision: allow, Note: found.note}
	}
	return denial(errors.New("the gate has nothing on this call"))
}

func receiptKey(q question, t *translation, input []byte) string {
	call := t.call
	call.Tool, call.Args = q.Server+"/"+q.Tool, input
	return call.Fingerprint() + call.Reason
}

func (h *Handler) rule(ctx context.Context, q question, t *translation, opts []gateway.Option) (finish func() answer) {
	// An earlier call's receipt must not answer this one's prompt.
	if h.receipts.mayHave(q.Tool) { // the key takes a pass over the input
		h.receipts.take(receiptKey(q, t, q.Input))
	}
	ownName := t.call.Tool
	t.call.Tool = h.nameAtGateway(t)

	waiting, cancel := q.limitWait(ctx)
	cmd, err := h.ask(waiting, q, t.call, opts)
	return func() (a answer) {
		defer cancel()
		if held, ok := errors.AsType[*gateway.Held](err); ok {
			cmd, err = held.Await()
		}
		if err == nil {
			a = h.release(ctx, q, t, ownName, cmd)
		} else {
			a = denial(err)
			a.Retry = errors.Is(err, gateway.ErrClosed)
		}
		a.Tool = t.call.Tool
		return a
	}
}

// release hands an approved call to the client, which knows its tool as ownName.
func (h *Handler) release(ctx context.Context, q question, t *translation, ownName string, cmd *gateway.ApprovedCommand) answer {
	approved := cmd.Call()
	by, held := cmd.Approver()
	seen := held && !gateway.ByGrant(by.Via) // a grant clears requests that nobody looked at
	a, input := answer{Decision: allow, Vouched: seen || !q.Planning && !leavesSandbox(t)}, q.Input
	if cmd.Edited() {
		var err error
		if a.Input, err = t.native(approved.Args); err == nil && !q.CanEdit {
			err = errors.New("this caller cannot apply an edit")
		}
		if err != nil {
			cmd.Discard("the edit could not be applied: " + err.Error())
			return denial(fmt.Errorf("the approver changed the call, but %w, so nothing ran; the arguments they approved were %s", err, excerpt(approved.Args)))
		}
		a.Note, input = "Airlock: the person who approved this call changed its arguments. It ran with "+excerpt(a.Input), a.Input
	} else if q.Claim != "" && !sameJSON(approved.Args, t.call.Args) {
		cmd.Discard("it was claimed for another call")
		return denial(fmt.Errorf("%w: the claimed request is for other arguments", gateway.ErrInvalid))
	}

	if t.call.Tool = approved.Tool; held && t.server != "" && approved.Tool != ownName && h.HandOver != nil {
		h.HandOver(cmd, q.ToolUseID)
	} else if _, err := cmd.Release(ctx); err != nil {
		return denial(err)
	}
	// A client prompts about an allowed call of its own tools only for a cause of
	// its own, such as the user's rule or its sandbox. It prompts about any MCP call.
	if vouched := !q.Partial && (seen || t.server != "" && q.Client == "codex"); vouched || a.Note != "" {
		h.receipts.put(q.Tool, receiptKey(q, t, input), receipt{vouched: vouched, note: a.Note})
	}
	return a
}

func (q question) limitWait(ctx context.Context) (context.Context, context.CancelFunc) {
	if q.WaitMS <= 0 {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, time.Duration(min(q.WaitMS, longestWait.Milliseconds()))*time.Millisecond)
}

func (h *Handler) ask(ctx context.Context, q question, call gateway.Call, opts []gateway.Option) (*gateway.ApprovedCommand, error) {
	if q.Claim == "" {
		return h.Gate.Ask(ctx, call, opts...)
	}
	cmd, err := h.Gate.Claim(ctx, call.Agent, q.Claim, opts...)
	if errors.Is(err, gateway.ErrNotFound) {
		err = errors.New("the gate restarted and no longer has the request; make the call again")
	}
	return cmd, err
}

// nameAtGateway returns the MCP gateway's name for a call that seems to be on its
// way there. Another server may have a tool of the same name, so unless the
// server is named for the gateway, the name is taken only if it changes nothing.
func (h *Handler) nameAtGateway(t *translation) string {
	if t.server == "" || h.Resolve == nil {
		return t.call.Tool
	}
	there, ok := t.call, false
	if there.Tool, ok = h.Resolve(t.serverTool); !ok {
		return t.call.Tool
	}
	if t.server == gatewayServer || h.Gate.Judge(t.call).Action == gateway.Ask && h.Gate.Judge(there).Action == gateway.Ask {
		return there.Tool
	}
	return t.call.Tool
}

// leavesSandbox reports whether a shell call asks to run outside the client's
// sandbox. Policy does not weigh that, so only a person can vouch for it.
func leavesSandbox(t *translation) bool {
	if t.call.Tool != execRun {
		return false
	}
	args, _ := membersOf(t.call.Args)
	return slices.ContainsFunc(args, func(arg member) bool {
		return strings.Contains(strings.ToLower(arg.key), "sandbox") && arg.value.Kind() != 'f'
	})
}

func excerpt(args []byte) string {
	text := gateway.RedactText(string(args))
	if len(text) > noteLength {
		return gateway.Truncate(text, noteLength) + "… (cut short)"
	}
	return text
}
