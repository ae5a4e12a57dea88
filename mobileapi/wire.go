package mobileapi

import (
	"encoding/json"
	"time"
)

// The types in this file are the API's JSON. The front end's types are generated
// from them. Empty lists are [], never null.

// Time is an instant, sent in UTC with exactly three decimals.
type Time struct{ time.Time }

// MarshalJSON implements [json.Marshaler].
func (t Time) MarshalJSON() ([]byte, error) {
	return t.UTC().AppendFormat(nil, `"2006-01-02T15:04:05.000Z"`), nil
}

// An Approval is a request or, in the history, also an automatic verdict.
type Approval struct {
	ID      string `json:"id"`
	Code    string `json:"code"`
	AgentID string `json:"agentId"`
	Tool    string `json:"tool"`
	// Args is whole and true while pending, and a redacted excerpt in the history.
	Args json.RawMessage `json:"args,omitzero"`
	// ArgsText stands in for Args under ?args=text, for clients whose JSON parser
	// rounds numbers or reorders keys.
	ArgsText  string `json:"argsText,omitzero"`
	CreatedAt Time   `json:"createdAt"`
	// TimeoutMs is 0 for no limit. The history leaves it out.
	TimeoutMs *int64 `json:"timeoutMs,omitzero"`
	ExpiresAt Time   `json:"expiresAt,omitzero"`
	// Reason is the decision's if it had one, and otherwise the agent's.
	Reason    string  `json:"reason,omitzero"`
	Context   Context `json:"context,omitzero"`
	Kind      string  `json:"kind"`
	Provider  string  `json:"provider,omitzero"`
	Escalated bool    `json:"escalated,omitzero"`

	Session string `json:"session,omitzero"`
	Dir     string `json:"dir,omitzero"`
	Project string `json:"project,omitzero"`
	// Rule is the rule that held the call, and Why its explanation.
	Rule   string  `json:"rule"`
	Why    string  `json:"why"`
	Causes []Cause `json:"causes"`
	// Offer is what an approval with allow would grant. Empty means that it cannot.
	Offer []Scope `json:"offer"`
	// GrantOptions is the offer for upstream's apps. It is set while pending, unless escalated.
	GrantOptions []GrantOption `json:"grantOptions,omitzero"`
	// Question is set while a request of the kind question is pending.
	Question *Question `json:"question,omitzero"`
	// Brief is set while pending.
	Brief Brief `json:"brief,omitzero"`

	// Status is approved, denied, timeout or cancelled, or for an automatic
	// verdict allowed or blocked. It and the rest are set only in the history.
	Status     string `json:"status,omitzero"`
	ResolvedAt Time   `json:"resolvedAt,omitzero"`
	DecidedBy  string `json:"decidedBy,omitzero"`
	DecidedVia string `json:"decidedVia,omitzero"`
	// Answer is the reply to a question, redacted.
	Answer string `json:"answer,omitzero"`
	// EditedArgsText is the approver's edit, as JSON text.
	EditedArgsText string `json:"editedArgsText,omitzero"`
	// Outcome is running, success, error, released, unknown or not_run.
	Outcome string `json:"outcome,omitzero"`
	Error   string `json:"error,omitzero"`
	// Cut reports that the arguments were too long to keep whole.
	Cut bool `json:"cut,omitzero"`
}

// A Question is what an agent asks through airlock/ask_user.
type Question struct {
	Text    string `json:"text"`
	Context string `json:"context,omitzero"`
	// Choices are the only answers. With none, any text will do.
	Choices []string `json:"choices"`
}

// Context is what the agent said of its own call.
type Context struct {
	Reason string `json:"reason,omitzero"`
}

// A Cause is one part of a call that tripped one rule.
type Cause struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	// Part is the offending text within the top-level argument Arg.
	Arg  string `json:"arg,omitzero"`
	Part string `json:"part,omitzero"`
	// Granted reports that a grant already covers this part.
	Granted bool `json:"granted,omitzero"`
}

// A Scope is what a grant covers.
type Scope struct {
	// Kind is tool, command, read or write. A [Grant] calls the last three profile.
	Kind  string `json:"kind"`
	Value string `json:"value"`
	// Tool repeats Value for the kind tool.
	Tool string `json:"tool,omitzero"`
	// Profile repeats Label for the kind profile.
	Profile string `json:"profile,omitzero"`
	// Label says the same in words, as in "the command npm test *".
	Label string `json:"label"`
}

// A Brief is a call's arguments in a few lines for a notification or a menu:
// redacted, and with hidden characters spelt out.
type Brief struct {
	Lines []string `json:"lines"`
	// Whole reports that nothing was cut or masked. Without it, offer no Approve.
	Whole bool `json:"whole"`
	// Masked reports that the call may have a secret, which Why may quote. Show Rule instead.
	Masked bool `json:"masked,omitzero"`
}

// Approvals answers GET /mobile/approvals and GET /mobile/approvals/history.
type Approvals struct {
	Approvals []Approval `json:"approvals"`
	// Next is the cursor of the history's next page, if there is one.
	Next string `json:"next,omitzero"`
}

// A Decision is the body of POST /mobile/approvals/{id}/decision.
type Decision struct {
	// Decision is approved or denied.
	Decision string `json:"decision"`
	Reason   string `json:"reason,omitzero"`
	// Args replaces the arguments of an approved call.
	Args json.RawMessage `json:"args,omitzero"`
	// Allow makes the grants in the request's offer.
	Allow *Allowance `json:"allow,omitzero"`
	// Surface is where in the client the person answered, such as tray.
	Surface string `json:"surface,omitzero"`

	// Remember (temporary or always, with DurationMs) and Grant, which wins, are how
	// upstream's apps grant the whole tool. An escalated request refuses both.
	Remember   string     `json:"remember,omitzero"`
	DurationMs float64    `json:"duration_ms,omitzero,case:ignore"`
	Grant      *ToolGrant `json:"grant,omitzero"`
	// Answer is the reply to a question. Approving one without it means yes.
	Answer string `json:"answer,omitzero"`
}

// A GrantOption is a scope that a [ToolGrant] may name.
type GrantOption struct {
	Scope string `json:"scope"`
	Label string `json:"label"`
}

// A ToolGrant covers the request's tool, for its agent and project. Its keys may also be in camelCase.
type ToolGrant struct {
	// Scope must be tool.
	Scope string `json:"scope"`
	// DurationMs is 15 minutes if absent, and at most a day.
	DurationMs float64 `json:"duration_ms,omitzero,case:ignore"`
	// MaxUses counts the approval itself.
	MaxUses     int  `json:"max_uses,omitzero,case:ignore"`
	SessionOnly bool `json:"session_only,omitzero,case:ignore"`
	// These three go with the scopes that are refused, and change nothing.
	Tier         string `json:"tier,omitzero"`
	Profile      string `json:"profile,omitzero"`
	SameProvider bool   `json:"same_provider,omitzero,case:ignore"`
}

// A NewGrant is the body of POST /mobile/grants.
type NewGrant struct {
	Agent      string    `json:"agent"`
	Scope      ToolScope `json:"scope"`
	DurationMs float64   `json:"duration_ms,omitzero,case:ignore"`
	MaxUses    int       `json:"max_uses,omitzero,case:ignore"`
}

// A ToolScope names one tool. Kind must be tool.
type ToolScope struct {
	Kind string `json:"kind"`
	Tool string `json:"tool"`
}

// An Allowance says how long and where a grant holds. Set exactly one of
// Session, DurationMs and Always.
type Allowance struct {
	Session    bool  `json:"session,omitzero"`
	DurationMs int64 `json:"durationMs,omitzero"`
	Always     bool  `json:"always,omitzero"`
	AnyProject bool  `json:"anyProject,omitzero"`
}

// Decisions is the body of POST /mobile/approvals/decisions.
type Decisions struct {
	IDs      []string `json:"ids"`
	Decision string   `json:"decision"`
	Reason   string   `json:"reason,omitzero"`
	// IncludeFlagged approves escalated requests too, which are otherwise skipped.
	IncludeFlagged bool   `json:"include_flagged,omitzero,case:ignore"`
	Surface        string `json:"surface,omitzero"`
}

// A Result answers a request that changes something.
type Result struct {
	OK bool `json:"ok"`
	// Approved includes the requests that a new grant cleared.
	Approved []string `json:"approved,omitzero"`
	Denied   []string `json:"denied,omitzero"`
	Skipped  []string `json:"skipped,omitzero"`
	Grants   []Grant  `json:"grants,omitzero"`
	// Grant is the first of Grants.
	Grant *Grant `json:"grant,omitzero"`
}

// An Error is the body of every failure.
type Error struct {
	Message string `json:"error"`
	// Code is unauthorized, forbidden, invalid, blocked, not_found,
	// approval_resolved, rate_limited or unavailable.
	Code string `json:"code,omitzero"`
	// Status is the HTTP status.
	Status int `json:"-"`
}

func (e *Error) Error() string { return e.Message }

// A Grant is a revocable "don't ask again".
type Grant struct {
	ID      string `json:"id"`
	AgentID string `json:"agentId"`
	Scope   Scope  `json:"scope"`
	Label   string `json:"label"`
	// Source is approval, or operator for one made by POST /mobile/grants.
	Source string `json:"source"`
	// Rule is the one rule whose asks it lifts. An operator's grant has none.
	Rule       string `json:"rule"`
	Project    string `json:"project,omitzero"`
	AnyProject bool   `json:"anyProject,omitzero"`
	SessionID  string `json:"sessionId,omitzero"`
	CreatedAt  Time   `json:"createdAt"`
	ExpiresAt  Time   `json:"expiresAt,omitzero"`
	CreatedBy  string `json:"createdBy"`
	ApprovalID string `json:"approvalId"`
	// UsesRemaining is absent for no limit.
	UsesRemaining int `json:"usesRemaining,omitzero"`
}

// Grants answers GET /mobile/grants.
type Grants struct {
	Grants []Grant `json:"grants"`
}

// A Message is one event on the stream.
type Message struct {
	// Type is new, resolved or activity. With ?extended=1 there are also ready
	// (the snapshot is complete), pause and changed.
	Type string `json:"type"`
	// Request is set for new.
	Request *Approval `json:"request,omitzero"`
	// BadgeCount is the number of pending requests, for new and resolved.
	BadgeCount *int `json:"badgeCount,omitzero"`

	// These are set for resolved. Action and Result are both the status.
	ID         string `json:"id,omitzero"`
	Code       string `json:"code,omitzero"`
	Action     string `json:"action,omitzero"`
	Result     string `json:"result,omitzero"`
	DecidedBy  string `json:"decidedBy,omitzero"`
	DecidedVia string `json:"decidedVia,omitzero"`

	// Event is set for activity.
	Event *Activity `json:"event,omitzero"`
	// Now is the gate's clock, for ready.
	Now Time `json:"now,omitzero"`
	// Pause is set for ready and pause while the gate is paused.
	Pause *Pause `json:"pause,omitzero"`
	// Topic says what to fetch again, for changed: history, grants, devices or health.
	Topic string `json:"topic,omitzero"`
}

// A Pause is the emergency stop.
type Pause struct {
	By    string `json:"by"`
	Since Time   `json:"since"`
}

// An Activity is an announcement to approvers, such as a new token or a reload.
type Activity struct {
	ID string `json:"id"`
	// Kind is notification, which deserves an interruption, or log.
	Kind    string `json:"kind"`
	AgentID string `json:"agentId"`
	Title   string `json:"title"`
	Body    string `json:"body"`
	// Severity is info, success, warning or error.
	Severity  string `json:"severity"`
	CreatedAt Time   `json:"createdAt"`
}

// Activities answers GET /mobile/activity, newest first.
type Activities struct {
	Events []Activity `json:"events"`
}

// Health answers GET /health.
type Health struct {
	// Status is ok, or degraded if a part is down, or the config or the audit log is broken.
	Status  string `json:"status"`
	Version string `json:"version"`
	// Uptime is in seconds.
	Uptime           int64     `json:"uptime"`
	PendingApprovals int       `json:"pendingApprovals"`
	DataPlane        DataPlane `json:"dataPlane"`
	// MCPHealth maps each upstream to its state.
	MCPHealth map[string]string `json:"mcpHealth"`
	Upstreams []Part            `json:"upstreams"`
	Channels  []Part            `json:"channels"`
	Agents    []string          `json:"agents"`
	// ConfigError says why the saved config is not the one in force.
	ConfigPath  string `json:"configPath"`
	ConfigError string `json:"configError,omitzero"`
	// AuditError says why the audit log cannot be trusted.
	AuditError string `json:"auditError,omitzero"`
	Pause      *Pause `json:"pause,omitzero"`
}

// DataPlane is the agents' listener.
type DataPlane struct {
	Status string `json:"status"`
	Host   string `json:"host"`
	Port   int    `json:"port"`
}

// A Part is an upstream or a channel.
type Part struct {
	Name string `json:"name"`
	// State is ok, starting or down.
	State  string `json:"state"`
	Detail string `json:"detail"`
}

// A Device is an approver's credential.
type Device struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Platform is ios, browser, desktop or token.
	Platform  string `json:"platform"`
	CreatedAt Time   `json:"createdAt"`
	// UpdatedAt is when it was last seen.
	UpdatedAt Time `json:"updatedAt"`
	// Current marks the caller's own.
	Current bool `json:"current,omitzero"`
	// Paired marks a phone, which decides but cannot manage the gate.
	Paired bool `json:"paired,omitzero"`
	// Push reports that it gets notifications.
	Push bool `json:"push,omitzero"`
}

// Devices answers GET /mobile/devices.
type Devices struct {
	Devices []Device `json:"devices"`
}

// A Link answers POST /mobile/links and /mobile/pairings. It signs one device in, once,
// within five minutes: the link is a dashboard's address followed by "/#link=" and the code.
type Link struct {
	Code string `json:"code"`
	// URL is the link for the gate's own dashboard, if that is on.
	URL string `json:"url,omitzero"`
	// QR is a pairing link's QR code, as the data URL of a PNG.
	QR        string `json:"qr,omitzero"`
	ExpiresAt Time   `json:"expiresAt"`
}

// A SignIn is the body of POST /mobile/session, the one route that takes no token.
type SignIn struct {
	Code string `json:"code"`
	Name string `json:"name"`
}

// A Session answers a sign-in. A browser's token works only from its own origin.
type Session struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Platform string `json:"platform"`
	Token    string `json:"token"`
}

// A Registration is the body of POST /mobile/devices/register.
type Registration struct {
	Name string `json:"name,omitzero"`
	// Platform must be ios.
	Platform  string `json:"platform"`
	PushToken string `json:"pushToken"`
}

// A PushAddress is the body of PUT /mobile/device. Set one of the two.
type PushAddress struct {
	// PushToken is Apple's device token, in hex.
	PushToken    string        `json:"pushToken,omitzero"`
	Subscription *Subscription `json:"subscription,omitzero"`
}

// A Subscription is a browser's PushSubscription, as its toJSON gives it.
type Subscription struct {
	Endpoint       string           `json:"endpoint"`
	ExpirationTime float64          `json:"expirationTime,omitzero"`
	Keys           SubscriptionKeys `json:"keys"`
}

// SubscriptionKeys encrypt a Web Push message, and are in base64url.
type SubscriptionKeys struct {
	P256dh string `json:"p256dh"`
	Auth   string `json:"auth"`
}

// Phone answers GET /mobile/phone.
type Phone struct {
	// URL is where phones reach the gate. Without one, Problem says why.
	URL     string `json:"url,omitzero"`
	Problem string `json:"problem,omitzero"`
	// Tailnet is absent if the config has none, and for a paired phone.
	Tailnet *Tailnet `json:"tailnet,omitzero"`
	// PushKey is the applicationServerKey for Web Push, unless that is off.
	PushKey string `json:"pushKey,omitzero"`
	// Manages reports that the caller may pair and revoke devices.
	Manages bool `json:"manages"`
}

// Tailnet is the state of the gate's own node.
type Tailnet struct {
	// State is ok, starting or down.
	State string `json:"state"`
	// Detail says what is wrong, and the fix.
	Detail string `json:"detail"`
	// SignInURL adds the node to the tailnet of whoever opens it.
	SignInURL string `json:"signInUrl,omitzero"`
	// URL is set while it serves approvers, and AgentURL if it serves agents too.
	URL      string `json:"url,omitzero"`
	AgentURL string `json:"agentUrl,omitzero"`
	// AllowedUsers are the login names and tags that may reach URL.
	AllowedUsers []string `json:"allowedUsers"`
}

// Deliveries answers POST /mobile/push/test, with a part for each device.
type Deliveries struct {
	Deliveries []Part `json:"deliveries"`
}

// A Command is what a client sends on the WebSocket.
type Command struct {
	// Type must be decision.
	Type string `json:"type"`
	// Ref is any text, and comes back in the reply.
	Ref  string   `json:"ref,omitzero"`
	ID   string   `json:"id"`
	Body Decision `json:"body"`
}

// A Reply answers a [Command] with what its HTTP route would have.
type Reply struct {
	// Type is reply.
	Type   string  `json:"type"`
	Ref    string  `json:"ref,omitzero"`
	ID     string  `json:"id"`
	Status int     `json:"status"`
	Result *Result `json:"body,omitzero"`
	Error  *Error  `json:"failure,omitzero"`
}

// A Preview answers POST /mobile/approvals/{id}/preview.
type Preview struct {
	// Status is unavailable.
	Status string `json:"status"`
}

// Version answers GET /version.
type Version struct {
	Version string `json:"version"`
}

// An AuditRow is one record about a call, in GET /audit.
type AuditRow struct {
	ID      int64  `json:"id"`
	Time    Time   `json:"ts"`
	AgentID string `json:"agent_id"`
	Tool    string `json:"tool"`
	// Args is a redacted excerpt, as JSON text. Only a call's first record has any.
	Args string `json:"args"`
	// Result is the record's event or, at the end of a call, its outcome.
	Result    string  `json:"result"`
	Error     *string `json:"error"`
	RequestID string  `json:"request_id"`
	Rule      string  `json:"rule,omitzero"`
	By        string  `json:"by,omitzero"`
}

// Stats answers GET /mobile/stats?hours=N&buckets=M.
type Stats struct {
	// Buckets are equal spans of time, oldest first. The last one includes now.
	Buckets []Bucket `json:"buckets"`
	// Frequent lists the most often approved prompts that a grant could end.
	Frequent []Prompt `json:"frequent"`
}

// A Bucket counts calls, and those among them that asked a person.
type Bucket struct {
	Start   Time `json:"start"`
	Calls   int  `json:"calls"`
	Prompts int  `json:"prompts"`
}

// A Prompt is a kind of request that was approved more than once. To stop being
// asked, POST an [Allowance] to /mobile/approvals/{approvalId}/grant.
type Prompt struct {
	ApprovalID string  `json:"approvalId"`
	AgentID    string  `json:"agentId"`
	Project    string  `json:"project,omitzero"`
	Offer      []Scope `json:"offer"`
	Count      int     `json:"count"`
}

// Setup answers GET /mobile/setup.
type Setup struct {
	Clients []CodingAgent `json:"clients"`
}

// A CodingAgent is a program on the gate's machine that Airlock can hook.
type CodingAgent struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Installed bool   `json:"installed"`
	Connected bool   `json:"connected"`
	// Problem says what is wrong with its hook, and the fix.
	Problem string `json:"problem,omitzero"`
}

// A Connection answers POST /mobile/setup/clients/{id}.
type Connection struct {
	// Path is the settings file, and Diff the change to it.
	Path string `json:"path"`
	Diff string `json:"diff"`
	// Note is anything left for the person to do.
	Note string `json:"note,omitzero"`
}
