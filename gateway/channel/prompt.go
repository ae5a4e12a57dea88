package channel

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/airlock/airlock/gateway"
)

// A Prompt is a request as one channel may show it.
type Prompt struct {
	// Request has the true arguments, which must not leave the machine. It is shared.
	*gateway.Request
	// Text is the whole prompt, in plain lines. Every line starts with Airlock's own
	// words or with the gutter, and no character in it is hidden.
	Text string
	// Call is the lines of Text that say what would run, and where.
	Call string
	// Args are the arguments that Text shows.
	Args json.RawMessage
	// Whole reports that nothing of the call was cut or masked. Without it, offer no Approve.
	Whole bool
	// Why is one line on what held the call, and Reason is the agent's. If part of
	// the call is masked, Why only names the rule and Reason is empty.
	Why, Reason string
	// Link is where to review the request, or empty.
	Link string
}

const (
	gutter = "│ "
	// What the agent or a rule said is not the call, so it may be shortened.
	maxRemark = 300
	// A call that cannot be shown whole is only outlined.
	maxOutline = 1000
)

// Ended reports whether the request has stopped being pending.
func (p Prompt) Ended() bool { return p.Status != gateway.Pending }

// Prompt returns a request as this channel shows it.
func (d *Desk) Prompt(request *gateway.Request) Prompt {
	p := Prompt{Request: request}
	if d.config.Link != nil {
		p.Link = d.config.Link(request.ID)
	}
	if d.traits.Room > 0 {
		p.write(d.traits, d.Gate().Redactor())
	}
	return p
}

func (p *Prompt) write(traits Traits, redactor gateway.Redactor) {
	call := p.Request.Call
	var cut, masked bool
	switch {
	case len(call.Args) > traits.Room:
		p.Args, _ = redactor.Excerpt(call.Args)
		cut, masked = true, true // what was not read may hold a secret
	case traits.Private:
		p.Args = call.Args
	default:
		p.Args, masked = redactor.Whole(call.Args)
	}
	var lines strings.Builder
	for _, field := range [][2]string{{"Agent", call.Agent}, {"Tool", call.Tool}, {"Project", call.Project}, {"Directory", call.Dir}, {"Session", call.Session}} {
		label, text := field[0], field[1]
		if text == "" || label == "Directory" && text == call.Project {
			continue
		}
		if !traits.Private {
			text = gateway.RedactText(text)
		}
		masked = masked || text != field[1]
		fmt.Fprintf(&lines, "%s: %s\n", label, gateway.VisibleLine(text))
	}
	writeArguments(&lines, p.Args)
	p.Call = lines.String()

	// A reason may quote what was masked, without the name that gave it away as a secret.
	p.Why = remark("it falls under the rule " + p.Verdict.Rule)
	if !masked {
		p.Why, p.Reason = remark(strings.TrimSpace(p.Verdict.Reason+" (rule: "+p.Verdict.Rule+")")), gateway.RedactText(call.Reason)
	}

	if all := strings.SplitAfterN(p.Call, "\n", traits.Lines+2); traits.Lines > 0 && len(all) > traits.Lines+1 {
		p.Call, cut = strings.Join(all[:traits.Lines], "")+gutter+"…\n", true
	}
	if !cut {
		p.Whole = !masked
		p.Text = p.frame(traits, "Part of this call is masked")
	}
	if cut || len(p.Text) > traits.Room {
		p.Whole, p.Call = false, strings.TrimSuffix(Shorten(p.Call, min(maxOutline, traits.Room/4)), "\n")+"\n"
		p.Text = p.frame(traits, "This call is too long to show")
	}
}

// frame puts the call between its heading and the ways to answer. lack is what to say if it is not whole.
func (p *Prompt) frame(traits Traits, lack string) string {
	replies := traits.Replies
	if p.Ended() {
		return fmt.Sprintf("[%s] %s\n%s", p.Code, p.Ending(), strings.TrimSuffix(p.Call, "\n"))
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s [%s]\n%s", p.Heading(), p.Code, p.Call)
	if !p.IsQuestion() {
		fmt.Fprintf(&text, "Held because: %s\n", p.Why)
	}
	if p.Reason != "" {
		fmt.Fprintf(&text, "The agent says: %s\n", remark(p.Reason))
	}
	if !p.Whole {
		fmt.Fprintf(&text, "%s, so it cannot be approved here.\n", lack)
	}
	if !p.Whole || !replies.Typed && !replies.Form && (!traits.Local || !p.Approvable()) {
		fmt.Fprintf(&text, "%s\n", p.Review())
	}
	if p.Whole && p.IsQuestion() {
		p.writeWaysToAnswer(&text, replies)
	} else if p.Whole && replies.Typed {
		fmt.Fprintf(&text, "To approve: %sapprove %s\n", replies.Prefix, p.Code)
		if offer := p.Offer(); offer != "" {
			fmt.Fprintf(&text, "To also allow %s: %sapprove %s for 15m\n", offer, replies.Prefix, p.Code)
		}
	}
	if replies.Typed {
		fmt.Fprintf(&text, "To deny: %sdeny %s [reason]\n", replies.Prefix, p.Code)
	}
	if !p.ExpiresAt.IsZero() {
		fmt.Fprintf(&text, "Expires at %s\n", p.ExpiresAt.Local().Format(expiryFormat(time.Until(p.ExpiresAt))))
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func expiryFormat(left time.Duration) string {
	if left > 12*time.Hour {
		return "15:04 MST on 2 Jan"
	}
	return "15:04:05 MST"
}

// Heading says what is wanted of the person.
func (p Prompt) Heading() string {
	if p.IsQuestion() {
		return "Answer needed"
	}
	return "Approval needed"
}

// Review is one line that says where the whole call can be seen.
func (p Prompt) Review() string {
	if p.Link == "" {
		return "Review it in the Airlock app, or with: airlock pending"
	}
	return "Review: " + p.Link
}

// Offer describes the grants that "for" makes. It is empty if there can be none.
func (p Prompt) Offer() string {
	var scopes []string
	for _, cause := range p.Verdict.Offer() {
		scopes = append(scopes, gateway.VisibleLine(cause.Scope.String()))
	}
	return strings.Join(scopes, " and ")
}

// Ending says how a request ended, and who decided.
func (p Prompt) Ending() string {
	by := " by " + Shorten(gateway.VisibleLine(p.Decision.By.String()), 100)
	switch {
	case p.Status == gateway.Approved && p.Decision.Args != nil:
		return "Approved with an edit" + by
	case p.Status == gateway.Approved && p.Decision.Answer != "":
		return "Answered" + by
	case p.Status == gateway.Approved:
		return "Approved" + by
	case p.Status == gateway.Denied:
		return "Denied" + by
	case p.Status == gateway.TimedOut:
		return "Timed out"
	case p.Status == gateway.Cancelled:
		return "Withdrawn by the agent"
	}
	return "Waiting"
}

// Summary is one line: the code, how the request stands, and whose it is.
func (p Prompt) Summary() string {
	call := p.Request.Call
	return fmt.Sprintf("[%s] %s: %s", p.Code, p.Ending(), Shorten(remark(call.Agent+", "+call.Tool), 80))
}

func remark(text string) string { return Shorten(Printable(text), maxRemark) }
