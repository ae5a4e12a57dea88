package tui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/airlock/airlock/gateway/channel"
)

// settle is how long a request that came under the cursor by itself cannot be
// approved, so that a key meant for the one before it does not land on it.
const settle = 500 * time.Millisecond

type model struct {
	decide func(channel.Reply) string

	prompts  []channel.Prompt
	selected int
	since    time.Time // when the selection last changed by itself
	lines    []string  // the selected prompt, wrapped
	top      int       // the first of them in view
	seenEnd  bool

	typed       *string // a denial's reason, or a question's answer
	answering   bool
	notice      string
	interrupted bool

	width, height int
}

type tick struct{}

func everySecond() tea.Cmd { return tea.Tick(time.Second, func(time.Time) tea.Msg { return tick{} }) }

func (m *model) Init() tea.Cmd { return everySecond() }

func (m *model) Update(message tea.Msg) (_ tea.Model, cmd tea.Cmd) {
	switch message := message.(type) {
	case tick:
		cmd = everySecond()
	case tea.WindowSizeMsg:
		m.width, m.height = message.Width, message.Height
		m.wrap()
	case []channel.Prompt:
		m.replace(message)
	case tea.PasteMsg:
		if m.typed != nil {
			*m.typed += message.Content
		}
	case tea.KeyPressMsg:
		if m.interrupted = message.String() == "ctrl+c"; m.interrupted {
			return m, tea.Quit
		} else if m.typed != nil {
			m.typeKey(message)
		} else {
			m.press(message.String())
		}
	}
	last := max(len(m.lines)-m.pageHeight(), 0)
	m.top = min(max(m.top, 0), last)
	m.seenEnd = m.seenEnd || m.top == last && m.lines != nil
	return m, cmd
}

// replace keeps the cursor on its request for as long as that is pending.
func (m *model) replace(prompts []channel.Prompt) {
	still := -1
	if len(m.prompts) > 0 {
		still = channel.Index(prompts, m.prompts[m.selected].ID)
	}
	if m.prompts = prompts; still >= 0 {
		m.selected = still
		return
	}
	m.choose(m.selected)
	m.since, m.typed = time.Now(), nil
}

func (m *model) choose(index int) {
	m.selected, m.top, m.seenEnd = max(min(index, len(m.prompts)-1), 0), 0, false
	m.wrap()
}

func (m *model) wrap() {
	if m.lines = nil; len(m.prompts) > 0 && m.width > 0 {
		m.lines = channel.WrapColumns(m.prompts[m.selected].Text, m.width)
	}
}

func (m *model) press(key string) {
	if len(m.prompts) == 0 {
		return
	}
	switch key {
	case "j", "down":
		m.choose(m.selected + 1)
	case "k", "up":
		m.choose(m.selected - 1)
	case "space", "pgdown":
		m.top += m.pageHeight()
	case "b", "pgup":
		m.top -= m.pageHeight()
	case "g", "home":
		m.top = 0
	case "G", "end":
		m.top = len(m.lines)
	case "a":
		m.approve()
	case "d":
		m.answer(channel.Reply{})
	case "r":
		m.typed, m.answering = new(string), false
	}
}

func (m *model) approve() {
	switch {
	case time.Since(m.since) < settle:
		m.notice = "This request has only just come up. Read it, and press a again."
	case !m.seenEnd:
		m.notice = "There is more of this call below. Read to its end first."
	case m.prompts[m.selected].IsQuestion():
		m.typed, m.answering = new(string), true
	default:
		m.answer(channel.Reply{Approve: true})
	}
}

func (m *model) typeKey(key tea.KeyPressMsg) {
	switch typed := []rune(*m.typed); key.String() {
	case "esc":
		m.typed = nil
	case "enter":
		if m.answering {
			m.answer(channel.Reply{Approve: true, Answer: *m.typed})
		} else {
			m.answer(channel.Reply{Reason: *m.typed})
		}
		m.typed = nil
	case "backspace":
		*m.typed = string(typed[:max(len(typed)-1, 0)])
	default:
		*m.typed += key.Text
	}
}

func (m *model) answer(reply channel.Reply) {
	reply.Code = m.prompts[m.selected].Code
	m.notice = m.decide(reply)
}
