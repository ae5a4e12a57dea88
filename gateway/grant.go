package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
)

const (
	grantKind = "grant"
	// grantRule goes before the ids of the grants that allowed a call.
	grantRule = "grant "
	// The gate is never told that a session has ended.
	sessionGrantLength = 24 * time.Hour
)

// A ScopeKind says what a [Scope]'s value is.
type ScopeKind string

// The kinds of scope.
const (
	ScopeTool    ScopeKind = "tool"    // a tool's name
	ScopeCommand ScopeKind = "command" // a shell pattern, such as "npm test *"
	ScopeRead    ScopeKind = "read"    // a resolved folder, with forward slashes
	ScopeWrite   ScopeKind = "write"   // the same, for writing
)

// A Scope is a set of calls that a person can stop being asked about.
type Scope struct {
	Kind  ScopeKind `json:"kind"`
	Value string    `json:"value"`
}

func (s Scope) covers(other Scope) bool {
	if s.Kind == "" || s.Kind != other.Kind {
		return false
	}
	isFolder := s.Kind == ScopeRead || s.Kind == ScopeWrite
	return s.Value == other.Value || isFolder && strings.HasPrefix(other.Value, s.Value) && other.Value[len(s.Value)] == '/'
}

// String describes the scope to a person.
func (s Scope) String() string {
	switch s.Kind {
	case ScopeTool:
		return "any call of " + s.Value
	case ScopeCommand:
		return "the command " + s.Value
	case ScopeRead:
		return "reading files under " + s.Value
	case ScopeWrite:
		return "writing files under " + s.Value
	}
	return "nothing"
}

// A Grant lifts the asks of one rule, for one agent, within a scope. It never
// lifts a deny, nor the ask of another rule: a grant to write in a folder does
// not cover the secrets in it.
type Grant struct {
	ID    string `json:"id"`
	Agent string `json:"agent"`
	// Rule is empty after [Gate.GrantTool], for any rule that goes by the tool's name alone.
	Rule  string `json:"rule"`
	Scope Scope  `json:"scope"`
	// Project must be the call's, unless AnyProject is set.
	Project    string `json:"project,omitzero"`
	AnyProject bool   `json:"anyProject,omitzero"`
	// Session, if set, must be the call's.
	Session   string    `json:"session,omitzero"`
	CreatedAt time.Time `json:"createdAt"`
	// ExpiresAt is zero for a grant that lasts until it is revoked.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// UsesLeft is zero for no limit. A grant ends with its last use.
	UsesLeft  int      `json:"usesLeft,omitzero"`
	By        Approver `json:"by"`
	RequestID string   `json:"requestId"`
}

func (gr Grant) expired() bool { return isOver(gr.CreatedAt, gr.ExpiresAt) }

func (gr Grant) appliesTo(call Call, rule string) bool {
	return gr.Agent == call.Agent && (gr.Rule == rule || gr.RequestID == "") &&
		(gr.AnyProject || gr.Project == call.Project) &&
		(gr.Session == "" || gr.Session == call.Session) && !gr.expired()
}

// liftingGrant returns the id of the oldest grant that lifts a cause, or "".
func liftingGrant(grants []Grant, call Call, cause Cause) string {
	for i := range grants {
		if grants[i].Scope.covers(cause.Scope) && grants[i].appliesTo(call, cause.Rule) {
			return grants[i].ID
		}
	}
	return ""
}

func (gr Grant) record(event string, by Approver) Record {
	record := newRecord(event, gr.ID, Call{Agent: gr.Agent})
	record.Session, record.Project, record.Rule, record.By = gr.Session, gr.Project, gr.Rule, by
	record.Reason = gr.Scope.String()
	if gr.AnyProject {
		record.Reason += ", in any project"
	}
	if gr.UsesLeft > 0 {
		record.Reason += fmt.Sprintf(", %d times", gr.UsesLeft)
	}
	if !gr.ExpiresAt.IsZero() {
		record.Reason += ", until " + gr.ExpiresAt.Format(time.RFC3339)
	}
	return record
}

// Remember asks for the grants of a request's [Verdict.Offer]. Set Always, or
// one or both of Session and For.
type Remember struct {
	// Session limits the grants to the request's session, and to a day.
	Session bool          `json:"session,omitzero"`
	For     time.Duration `json:"-"`
	Always  bool          `json:"always,omitzero"`
	// AnyProject widens the grants beyond the request's project.
	AnyProject bool `json:"anyProject,omitzero"`
	// Uses, unless zero, limits them to that many calls after the request's own.
	Uses int `json:"uses,omitzero"`
}

func (r Remember) grantsFor(req *Request, by Approver) ([]Grant, error) {
	grant := Grant{Agent: req.Call.Agent, AnyProject: r.AnyProject, CreatedAt: now(), UsesLeft: r.Uses, By: by, RequestID: req.ID}
	if !r.AnyProject {
		grant.Project = req.Call.Project
	}
	switch {
	case r.Uses < 0:
		return nil, fmt.Errorf("%w: a grant's uses cannot be negative", ErrBadDecision)
	case r.Session && r.For >= 0 && !r.Always:
		if req.Call.Session == "" {
			return nil, fmt.Errorf("%w: this call has no session, so grant it for a time instead", ErrBadDecision)
		}
		grant.Session, grant.ExpiresAt = req.Call.Session, grant.CreatedAt.Add(min(cmp.Or(r.For, sessionGrantLength), sessionGrantLength))
	case !r.Session && r.For > 0 && !r.Always:
		grant.ExpiresAt = grant.CreatedAt.Add(r.For)
	case !r.Session && r.For == 0 && r.Always:
	default:
		return nil, fmt.Errorf("%w: a grant lasts for the session, for a time or always", ErrBadDecision)
	}
	var grants []Grant
	for _, cause := range req.Verdict.Offer() {
		grant.ID, grant.Rule, grant.Scope = newID(), cause.Rule, cause.Scope
		grants = append(grants, grant)
	}
	if grants == nil {
		return nil, fmt.Errorf("%w: a call like this needs a person every time", ErrBadDecision)
	}
	return grants, nil
}

// Grants returns the grants in force, oldest first.
func (g *Gate) Grants() []Grant {
	return slices.DeleteFunc(slices.Clone(*g.grants.Load()), Grant.expired)
}

// Grant makes the grants that an approved request offered, as if its approval
// had carried remember.
func (g *Gate) Grant(ctx context.Context, requestID string, remember Remember, by Approver) (Result, error) {
	req, err := g.store.Request(ctx, requestID)
	if err != nil {
		return Result{}, err
	}
	if req.Status != Approved || req.Decision.Args != nil {
		return Result{}, fmt.Errorf("%w: only a request that was approved unchanged can become a grant", ErrBadDecision)
	}
	grants, err := remember.grantsFor(&req, by)
	if err != nil {
		return Result{}, err
	}
	if err := g.addGrants(grants, Change{Sync: true}, g.journal.commit); err != nil {
		return Result{}, err
	}
	return Result{Request: req, Grants: grants, Cleared: g.clearGranted(by)}, nil
}

// Revoke ends a grant, or returns [ErrNotFound].
func (g *Gate) Revoke(id string, by Approver) error {
	g.controls.Lock()
	defer g.controls.Unlock()
	grants := *g.grants.Load()
	i := slices.IndexFunc(grants, func(gr Grant) bool { return gr.ID == id })
	if i < 0 {
		return ErrNotFound
	}
	return g.removeGrants(grants[i:i+1], Change{Records: []Record{grants[i].record(RecordRevoked, by)}, Sync: true})
}

func (g *Gate) addGrants(grants []Grant, change Change, commit func(Change) error) error {
	g.controls.Lock()
	defer g.controls.Unlock()
	for _, grant := range grants {
		change.Put = append(change.Put, itemOf(grantKind, grant.ID, grant))
		change.Records = append(change.Records, grant.record(RecordGranted, grant.By))
	}
	if err := commit(change); err != nil {
		return err
	}
	g.setGrants(slices.Concat(*g.grants.Load(), grants))
	return nil
}

// removeGrants needs g.controls held.
func (g *Gate) removeGrants(doomed []Grant, change Change) error {
	isDoomed := map[string]bool{}
	for _, grant := range doomed {
		isDoomed[grant.ID] = true
	}
	for {
		items, err := g.store.Items(context.Background(), grantKind)
		if err != nil {
			return err
		}
		change.Remove = slices.DeleteFunc(items, func(item Item) bool { return !isDoomed[item.Key] })
		if err := g.journal.commit(change); err == nil {
			break
		} else if !errors.Is(err, ErrConflict) { // a conflict is a call that took a use meanwhile
			return err
		}
	}
	g.setGrants(slices.DeleteFunc(slices.Clone(*g.grants.Load()), func(gr Grant) bool { return isDoomed[gr.ID] }))
	return nil
}

func (g *Gate) dropExpiredGrants() error {
	g.controls.Lock()
	defer g.controls.Unlock()
	expired := slices.DeleteFunc(slices.Clone(*g.grants.Load()), func(gr Grant) bool { return !gr.expired() })
	if len(expired) == 0 {
		return nil
	}
	return g.removeGrants(expired, Change{})
}

func (g *Gate) loadGrants(ctx context.Context) error {
	g.controls.Lock()
	defer g.controls.Unlock()
	items, err := g.store.Items(ctx, grantKind)
	if err != nil {
		return err
	}
	grants := make([]Grant, len(items))
	for i, item := range items {
		if err := jsonv2.Unmarshal(item.Value, &grants[i]); err != nil {
			return fmt.Errorf("read grant %s: %w", item.Key, err)
		}
	}
	slices.SortFunc(grants, func(a, b Grant) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	g.setGrants(grants)
	return nil
}

func (g *Gate) setGrants(grants []Grant) {
	if was := g.grants.Swap(&grants); was != nil && !slices.Equal(*was, grants) {
		g.queue.publish(Event{Kind: EventGrants})
	}
}

// ByGrant reports whether a verdict's or record's Rule, or an approver's Via,
// says that grants let the call through.
func ByGrant(rule string) bool { return strings.HasPrefix(rule, grantRule) }

// applyGrants marks the causes that grants lift, and allows the call if that is all of them.
func (g *Gate) applyGrants(call Call, verdict Verdict) Verdict {
	if verdict.Action != Ask || len(verdict.Causes) == 0 {
		return verdict
	}
	grants := *g.grants.Load()
	var used []string
	for i, cause := range verdict.Causes {
		if id := liftingGrant(grants, call, cause); id != "" {
			verdict.Causes[i].Grant, used = id, append(used, id)
		}
	}
	switch open := slices.IndexFunc(verdict.Causes, func(c Cause) bool { return c.Grant == "" }); {
	case open < 0:
		slices.Sort(used)
		verdict.Action, verdict.Rule, verdict.Reason = Allow, grantRule+strings.Join(slices.Compact(used), ", "), "a person granted calls like this"
	case used != nil:
		verdict.Rule, verdict.Reason = verdict.Causes[open].Rule, verdict.Causes[open].Reason
	}
	return verdict
}

// Granted reports whether grants now cover all that held a request.
func (g *Gate) Granted(req Request) bool {
	grants := *g.grants.Load()
	return len(req.Verdict.Causes) > 0 && !slices.ContainsFunc(req.Verdict.Causes, func(cause Cause) bool {
		return liftingGrant(grants, req.Call, cause) == ""
	})
}

// clearGranted approves, in the granter's name, the pending requests that grants now cover.
func (g *Gate) clearGranted(granter Approver) (cleared []string) {
	for _, req := range g.Pending() {
		held := g.queue.get(req.ID)
		if held == nil || !g.Granted(req) {
			continue
		}
		verdict := g.counted(func() Verdict { return g.Judge(req.Call) })
		if verdict.Action != Allow {
			continue
		}
		if _, err := g.decide(held, Decision{Approve: true, By: Approver{Name: granter.Name, Via: verdict.Rule}}); err == nil {
			cleared = append(cleared, req.ID)
		}
	}
	return cleared
}
