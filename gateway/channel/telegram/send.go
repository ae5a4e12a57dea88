package telegram

import (
	"context"
	"fmt"
	"slices"
	"unicode/utf16"

	"github.com/airlock/airlock/gateway/channel"
)

// Telegram counts characters, of which a text has no more than bytes.
const (
	maxText    = 4096
	maxCaption = 1024
	// Telegram takes 50 MB, but an upload has to finish within one try.
	maxFile = 2 << 20
	// maxRows is the most requests in a message with buttons. A longer backlog goes as one file.
	maxRows = 20
	// More buttons than this side by side cannot be read on a phone.
	maxInRow = 3
)

// How a message went, which decides how it is edited.
const (
	asText = "text"
	asFile = "file"
)

func fit(prompts []channel.Prompt) int {
	if len(prompts) > maxRows {
		return channel.FitBytes(prompts, maxFile)
	}
	return channel.FitBytes(prompts, maxText)
}

func (b *bot) Send(ctx context.Context, m *channel.Message) (err error) {
	var sent message
	form, args := asText, b.frame(m.Prompts)
	if text := channel.Join(m.Prompts); len(text) <= maxText {
		args["text"], args["entities"] = text, verbatim(text)
		err = b.call(ctx, "sendMessage", args, &sent)
	} else {
		form = asFile
		b.addCaption(args, m.Prompts)
		err = b.sendDocument(ctx, args, "airlock-"+m.Prompts[0].Code+".txt", text+"\n", &sent)
	}
	if err == nil {
		m.Ref = fmt.Sprint(form, " ", sent.ID)
	}
	return err
}

func (b *bot) Update(ctx context.Context, m *channel.Message) error {
	var form string
	var id int64
	if _, err := fmt.Sscan(m.Ref, &form, &id); err != nil {
		return channel.Permanent(err)
	}
	args := b.frame(m.Prompts)
	args["message_id"] = id
	if form == asFile {
		b.addCaption(args, m.Prompts)
		return b.call(ctx, "editMessageCaption", args, nil)
	}
	text := editedText(m.Prompts)
	args["text"], args["entities"] = text, verbatim(text)
	return b.call(ctx, "editMessageText", args, nil)
}

// editedText keeps every pending prompt whole, and gives the rest of the room to those that ended.
func editedText(prompts []channel.Prompt) string {
	if text := channel.Join(prompts); len(text) <= maxText {
		return text
	}
	pending, ended := partition(prompts)
	text := channel.Join(pending)
	if text != "" {
		text += channel.Separator
	}
	if room := maxText - len(text); room > 20 {
		return text + channel.Shorten(channel.Summaries(ended), room)
	}
	return channel.Join(pending)
}

func partition(prompts []channel.Prompt) (pending, ended []channel.Prompt) {
	pending = slices.DeleteFunc(slices.Clone(prompts), channel.Prompt.Ended)
	return pending, slices.DeleteFunc(slices.Clone(prompts), func(p channel.Prompt) bool { return !p.Ended() })
}

func (b *bot) addCaption(args params, prompts []channel.Prompt) {
	pending, ended := partition(prompts)
	caption := channel.Summaries(slices.Concat(ended, pending))
	switch {
	case len(prompts) > 1:
		caption = fmt.Sprintf("%d requests are in this file, and %d still wait. Answer each by its code.\n%s", len(prompts), len(pending), caption)
	case len(pending) == 1:
		caption += "\nThe call is in this file. Read it before you answer."
	}
	caption = channel.Shorten(caption, maxCaption)
	args["caption"], args["caption_entities"] = caption, verbatim(caption)
}

// verbatim marks all of text as code, in which Telegram finds no mentions, links or commands.
func verbatim(text string) []params {
	return []params{{"type": "pre", "offset": 0, "length": len(utf16.Encode([]rune(text)))}}
}

// frame is what every message and edit has: the chat, and the buttons of the pending requests.
func (b *bot) frame(prompts []channel.Prompt) params {
	pending, _ := partition(prompts)
	if len(pending) > maxRows {
		pending = nil
	}
	var rows [][]params
	for _, prompt := range pending {
		var row []params
		for _, button := range prompt.Buttons(len(prompts) == 1) {
			row = append(row, params{"text": button.Label, "callback_data": button.Reply})
		}
		rows = slices.AppendSeq(rows, slices.Chunk(row, maxInRow))
	}
	return params{"chat_id": b.ChatID, "reply_markup": params{"inline_keyboard": rows}}
}
