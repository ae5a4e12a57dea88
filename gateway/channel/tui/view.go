package tui

import (
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/channel"
)

const (
	keys = "j/k move  a approve  d deny  r deny with a reason  space/b scroll  ctrl+c stop"
	// The title, two rules, the notice and the keys.
	frameHeight = 5
)

func (m *model) listHeight() int { return min(len(m.prompts), max((m.height-frameHeight)/3, 1)) }

func (m *model) pageHeight() int { return max(m.height-frameHeight-m.listHeight(), 1) }

func (m *model) View() tea.View {
	var rows []string
	add := func(style ansi.Style, text string) {
		rows = append(rows, style.Styled(ansi.Truncate(text, m.width, "…")))
	}
	plain, bold, faint := ansi.Style{}, ansi.Style{}.Bold(), ansi.Style{}.Faint()
	rule := func(label string) { add(faint, "──"+label+strings.Repeat("─", max(m.width-2-len(label), 0))) }

	add(bold, fmt.Sprintf("Airlock: %d waiting", len(m.prompts)))
	first := max(m.selected+1-m.listHeight(), 0)
	for i := first; i < first+m.listHeight(); i++ {
		if i == m.selected {
			add(plain.Reverse(true), "> "+row(m.prompts[i]))
		} else {
			add(plain, "  "+row(m.prompts[i]))
		}
	}
	rule("")
	end := min(m.top+m.pageHeight(), len(m.lines))
	rows = append(rows, m.lines[m.top:end]...)
	rows = append(rows, make([]string, m.pageHeight()-(end-m.top))...)
	if more := len(m.lines) - end; more > 0 {
		rule(fmt.Sprintf(" %d more lines: space for the next page, G for the end ", more))
	} else {
		rule("")
	}
	switch {
	case m.typed != nil && m.answering:
		add(bold, "Answer: "+gateway.VisibleLine(*m.typed)+"█")
		add(faint, "enter send your words, a choice's letter, or nothing for yes  esc back")
	case m.typed != nil:
		add(bold, "Reason: "+gateway.VisibleLine(*m.typed)+"█")
		add(faint, "enter deny  esc back")
	default:
		add(bold, m.notice)
		add(faint, keys)
	}
	view := tea.NewView(strings.Join(rows, "\n"))
	view.AltScreen = true
	return view
}

func row(prompt channel.Prompt) string {
	countdown := "no limit"
	if !prompt.ExpiresAt.IsZero() {
		seconds := max(int(time.Until(prompt.ExpiresAt).Seconds()), 0)
		countdown = fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
	}
	call := prompt.Request.Call
	return fmt.Sprintf("%s %8s  %s", prompt.Code, countdown, gateway.VisibleLine(call.Agent+"  "+call.Tool))
}
