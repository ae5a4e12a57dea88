package push

import (
	"fmt"
	"strings"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/mobileapi"
)

// A category chooses among the buttons that upstream's app registers.
const (
	categoryRoutine  = "AIRLOCK_APPROVAL"       // Approve, Deny, Always and One hour
	categoryPlain    = "AIRLOCK_APPROVAL_PLAIN" // Approve and Deny
	categoryBatch    = "AIRLOCK_APPROVAL_BATCH" // Approve all and Deny all
	categoryActivity = "AIRLOCK_ACTIVITY"
	categoryReview   = "AIRLOCK_REVIEW" // the app does not know it, so there are none
)

type payload struct {
	APS   aps    `json:"aps"`
	Event string `json:"event,omitzero"`

	ApprovalID string `json:"approval_id,omitzero"`
	Code       string `json:"code,omitzero"`
	Tool       string `json:"tool,omitzero"`
	AgentID    string `json:"agent_id,omitzero"`
	Result     string `json:"result,omitzero"`
	Airlock    struct {
		Approval *approvalDetail `json:"approval,omitzero"`
		Batch    *batchDetail    `json:"batch,omitzero"`
	} `json:"airlock,omitzero"`

	BatchID      string   `json:"batch_id,omitzero"`
	BatchCode    string   `json:"batch_code,omitzero"`
	BatchPending *int     `json:"batch_pending,omitzero"`
	ApprovalIDs  []string `json:"approval_ids,omitzero"`

	ActivityID string         `json:"activity_id,omitzero"`
	Kind       string         `json:"kind,omitzero"`
	Severity   string         `json:"severity,omitzero"`
	CreatedAt  mobileapi.Time `json:"created_at,omitzero"`
}

type aps struct {
	Alert             alert  `json:"alert,omitzero"`
	Category          string `json:"category,omitzero"`
	Sound             string `json:"sound,omitzero"`
	ThreadID          string `json:"thread-id,omitzero"`
	SummaryArg        string `json:"summary-arg,omitzero"`
	SummaryArgCount   int    `json:"summary-arg-count,omitzero"`
	Badge             int    `json:"badge,omitzero"`
	InterruptionLevel string `json:"interruption-level,omitzero"`
	ContentAvailable  int    `json:"content-available,omitzero"`
}

type approvalDetail struct {
	ID           string                  `json:"id"`
	Code         string                  `json:"code"`
	AgentID      string                  `json:"agentId"`
	Tool         string                  `json:"tool"`
	Reason       string                  `json:"reason,omitzero"`
	Args         []row                   `json:"args"`
	TimeoutMs    int64                   `json:"timeoutMs"`
	ExpiresAt    mobileapi.Time          `json:"expiresAt,omitzero"`
	Kind         string                  `json:"kind"`
	Provider     string                  `json:"provider,omitzero"`
	Escalated    bool                    `json:"escalated,omitzero"`
	GrantOptions []mobileapi.GrantOption `json:"grantOptions,omitzero"`
}

type batchDetail struct {
	ID      string      `json:"id"`
	Code    string      `json:"code"`
	Size    int         `json:"size"`
	Flagged int         `json:"flagged"`
	Items   []batchItem `json:"items"`
}

type batchItem struct {
	ID      string `json:"id"`
	Code    string `json:"code"`
	Tool    string `json:"tool"`
	Summary string `json:"summary"`
}

// requestPayload is the push for a message's requests.
func (s *APNsSettings) requestPayload(m *channel.Message) payload {
	first := m.Prompts[0]
	p := payload{ApprovalID: first.ID, APS: aps{
		Category: categoryReview, Sound: "default", ThreadID: "airlock-approvals", Badge: max(m.Pending, len(m.Prompts)), InterruptionLevel: s.InterruptionLevel,
	}}
	if several := len(m.Prompts) > 1; !on(s.Preview) || several && batchable(m.Prompts) < len(m.Prompts) {
		p.APS.Alert = summaryOf(m.Prompts, on(s.Preview))
		if several {
			p.BatchID = "summary_" + first.ID // names no request, so it decides none
		}
		return p
	}
	c := cardOf(first)
	p.Code, p.Tool, p.AgentID, p.APS.SummaryArg = first.Code, c.tool, c.agent, c.tool
	if len(m.Prompts) > 1 {
		p.describeBatch(m.Prompts)
	} else {
		p.describeRequest(first.Request, c)
	}
	return p
}

func (p *payload) describeRequest(req *gateway.Request, c card) {
	detail := &approvalDetail{
		ID: req.ID, Code: req.Code, AgentID: c.agent, Tool: c.tool, Reason: c.reason, Args: c.rows,
		ExpiresAt: mobileapi.Time{Time: req.ExpiresAt}, Kind: mobileapi.KindCall, Escalated: req.Verdict.Escalated(),
	}
	if c.question != "" {
		detail.Kind = mobileapi.KindQuestion
	}
	if provider, _, ok := strings.Cut(c.tool, "/"); ok {
		detail.Provider = provider
	}
	if !req.ExpiresAt.IsZero() {
		detail.TimeoutMs = max(req.ExpiresAt.Sub(req.CreatedAt).Milliseconds(), 1)
	}
	p.Airlock.Approval, p.APS.Alert = detail, alert{Title: c.title(), Body: c.body()}
	switch {
	case c.whole && routine(req):
		p.APS.Category, detail.GrantOptions = categoryRoutine, []mobileapi.GrantOption{{Scope: string(gateway.ScopeTool), Label: c.tool}}
	case c.whole:
		p.APS.Category = categoryPlain
	}
}

// routine reports whether the buttons that grant a whole tool may be shown.
func routine(req *gateway.Request) bool {
	return !req.Verdict.Escalated() && len(req.Verdict.Offer()) > 0
}

func (p *payload) describeBatch(prompts []channel.Prompt) {
	batch := &batchDetail{Size: len(prompts)}
	var codes, lines []string
	for _, prompt := range prompts {
		c := cardOf(prompt)
		batch.Items = append(batch.Items, batchItem{ID: prompt.ID, Code: prompt.Code, Tool: c.tool, Summary: c.summary()})
		codes, lines, p.ApprovalIDs = append(codes, prompt.Code), append(lines, c.tool+" "+c.summary()), append(p.ApprovalIDs, prompt.ID)
	}
	batch.ID = mobileapi.BatchID(codes)
	batch.Code, p.BatchID, p.BatchCode, p.Airlock.Batch = batch.ID, batch.ID, batch.ID, batch
	p.APS.Alert = alert{Title: fmt.Sprintf("%s: %d requests", p.AgentID, len(prompts)), Body: strings.Join(lines, "\n")}
	p.APS.Category, p.APS.SummaryArgCount = categoryBatch, len(prompts)
}

func (c card) summary() string { return strings.ReplaceAll(c.lines(), "\n", "; ") }

// batchable is how many of the prompts, from the first, one notification can show whole.
func batchable(prompts []channel.Prompt) int {
	room := maxBody
	for i, prompt := range prompts {
		c := cardOf(prompt)
		room -= jsonLength(c.tool + " " + c.summary() + "\n")
		if i == mobileapi.MaxBatch || room < 0 || jsonLength(c.summary()) > maxValue || !c.whole || !routine(prompt.Request) ||
			prompt.Request.Call.Agent != prompts[0].Request.Call.Agent {
			return i
		}
	}
	return len(prompts)
}

// resolvedPayload has the app fetch what is pending and clear the rest, so one
// serves for all that ended together.
func (s *APNsSettings) resolvedPayload(m *channel.Message) payload {
	ended := m.Ended[0]
	p := payload{APS: aps{ContentAvailable: 1}, Event: "approval_resolved", ApprovalID: ended.ID, Code: ended.Code, Result: string(ended.Status)}
	if p.BatchID = noteOf(m).Batch; p.BatchID != "" {
		p.BatchPending = new(int)
		for _, prompt := range m.Prompts {
			if !prompt.Ended() {
				*p.BatchPending++
			}
		}
	}
	return p
}

func (s *APNsSettings) activityPayload(activity mobileapi.Activity, preview bool) payload {
	var agent string
	if preview {
		agent, _ = shorten(activity.AgentID, maxName)
	}
	return payload{
		AgentID: agent,
		APS:     aps{Alert: alertOf(activity, preview), SummaryArg: agent, Category: categoryActivity, Sound: "default", ThreadID: "airlock-activity", InterruptionLevel: s.InterruptionLevel},
		Event:   "activity", ActivityID: activity.ID, Kind: activity.Kind, Severity: activity.Severity, CreatedAt: activity.CreatedAt,
	}
}
