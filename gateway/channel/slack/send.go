package slack

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/slack-go/slack"

	"github.com/airlock/airlock/gateway/channel"
)

const (
	maxBlocks  = 50
	maxSection = 3000
	// A message has room for a short text in each block, or for this many full ones.
	fullSections = 4
)

// escape keeps Slack from reading mentions and links into text.
func escape(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
}

func escapedWidth(r rune) int {
	if r == '&' || r == '<' || r == '>' {
		return len("&amp;")
	}
	return utf16.RuneLen(r)
}

// sections cuts text into escaped pieces that each fit a block.
func sections(text string) []string {
	var pieces []string
	room := 0
	for _, line := range channel.Wrap(text, maxSection, escapedWidth) {
		line = escape(line)
		size := len(utf16.Encode([]rune(line)))
		if size < room {
			pieces[len(pieces)-1] += "\n" + line
			room -= size + 1
		} else {
			pieces, room = append(pieces, line), maxSection-size
		}
	}
	return pieces
}

// fit gathers prompts of one section each. A longer one goes alone.
func fit(prompts []channel.Prompt) int {
	room := fullSections * maxSection
	for i, prompt := range prompts {
		size := len(escape(prompt.Text))
		if room -= size; size > maxSection || room < 0 {
			return i
		}
	}
	return len(prompts)
}

// Send posts a long prompt in parts. The Ref counts the sections that have gone,
// and the buttons come only after the last.
func (h hook) Send(ctx context.Context, m *channel.Message) error {
	var p post
	for _, prompt := range m.Prompts {
		pieces := sections(prompt.Text)
		done, _ := strconv.Atoi(m.Ref)
		pieces = pieces[min(done, len(pieces)-1):]
		if done > 0 {
			p.add(fmt.Sprintf("[%s] continued", prompt.Code))
		}
		if len(pieces) > fullSections {
			p.add(pieces[:fullSections]...)
			if err := p.send(ctx, h.WebhookURL); err != nil {
				return err
			}
			m.Ref = strconv.Itoa(done + fullSections)
			return channel.ErrMore
		}
		p.add(pieces...)
		if h.AppToken != "" {
			p.addButtons(prompt.Buttons(len(m.Prompts) == 1))
		}
	}
	return p.send(ctx, h.WebhookURL)
}

// Update posts anew, since a webhook's messages cannot be edited.
func (h hook) Update(ctx context.Context, m *channel.Message) error {
	var p post
	p.add(sections(channel.Summaries(m.Ended))...)
	return p.send(ctx, h.WebhookURL)
}

// A post has no markup anywhere, in its blocks or in the text that stands in for them.
type post struct {
	Text         string        `json:"text"`
	Blocks       []slack.Block `json:"blocks,omitempty"`
	Markdown     bool          `json:"mrkdwn"`
	UnfurlLinks  bool          `json:"unfurl_links"`
	UnfurlMedia  bool          `json:"unfurl_media"`
	ResponseType string        `json:"response_type,omitempty"`
	Replace      *bool         `json:"replace_original,omitempty"`
}

// aside is a post that only the person who acted sees.
func aside(text string) post {
	return post{Text: escape(text), ResponseType: slack.ResponseTypeEphemeral, Replace: new(false)}
}

func plain(text string) *slack.TextBlockObject {
	return slack.NewTextBlockObject(slack.PlainTextType, text, false, false)
}

func (p *post) add(sections ...string) {
	for _, section := range sections {
		p.Text = strings.TrimPrefix(p.Text+"\n"+section, "\n")
		p.Blocks = append(p.Blocks, slack.NewSectionBlock(plain(section), nil, nil))
	}
}

func (p *post) addButtons(buttons []channel.Button) {
	var elements []slack.BlockElement
	for _, button := range buttons {
		elements = append(elements, slack.NewButtonBlockElement(button.Reply, button.Reply, plain(button.Label)))
	}
	p.Blocks = append(p.Blocks, slack.NewActionBlock("", elements...))
}

func (p post) send(ctx context.Context, address string) error {
	body, err := json.Marshal(p)
	if err != nil {
		return channel.Permanent(err)
	}
	_, err = channel.Post(ctx, address, channel.JSONHeader(), body)
	return err
}
