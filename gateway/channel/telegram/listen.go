package telegram

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/internal/wait"
)

const (
	pollSeconds = 25
	maxToast    = 200
	// After an idle week Telegram numbers updates anew, and an old offset would swallow them.
	offsetLife = 6 * 24 * time.Hour
)

type update struct {
	ID      int64    `json:"update_id"`
	Message *message `json:"message"`
	Press   *struct {
		ID      string  `json:"id"`
		From    user    `json:"from"`
		Message message `json:"message"`
		Data    string  `json:"data"`
	} `json:"callback_query"`
}

type message struct {
	ID   int64 `json:"message_id"`
	From user  `json:"from"`
	Chat struct {
		ID int64 `json:"id"`
	} `json:"chat"`
	Text string `json:"text"`
	// Either of these means that the sender did not write the text.
	Forwarded *struct{} `json:"forward_origin"`
	ViaBot    *struct{} `json:"via_bot"`
}

type user struct {
	ID        int64  `json:"id"`
	Username  string `json:"username"`
	FirstName string `json:"first_name"`
}

// String has the id, since people choose their own names.
func (u user) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s (%d)", cmp.Or(u.Username, u.FirstName), u.ID))
}

type position struct {
	Offset int64     `json:"offset"`
	Since  time.Time `json:"since"`
}

func (b *bot) Listen(ctx context.Context) error {
	var at position
	if saved, err := b.desk.Recall(ctx, "offset"); err != nil {
		return err
	} else if saved != nil {
		_ = json.Unmarshal(saved, &at) // without it, replies are only heard twice
	}
	// The first poll does not wait, so that the health is known at once.
	for seconds := 0; ; seconds = pollSeconds {
		began := time.Now()
		updates, err := b.poll(ctx, at, seconds)
		if err != nil {
			return err
		}
		b.desk.Ready("")
		for _, u := range updates {
			b.handle(ctx, u)
			at = position{Offset: u.ID + 1, Since: time.Now()}
		}
		if len(updates) > 0 {
			saved, _ := json.Marshal(at)
			if err := b.desk.Remember(ctx, "offset", saved); err != nil {
				return err
			}
		} else if seconds > 0 {
			wait.Sleep(ctx, time.Second-time.Since(began)) // in case a proxy answers every poll at once
		}
	}
}

func (b *bot) poll(ctx context.Context, at position, seconds int) (updates []update, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(seconds+15)*time.Second)
	defer cancel()
	args := params{"timeout": seconds, "allowed_updates": []string{"message", "callback_query"}}
	if time.Since(at.Since) < offsetLife {
		args["offset"] = at.Offset
	}
	err = b.call(ctx, "getUpdates", args, &updates)
	return updates, err
}

func (b *bot) handle(ctx context.Context, u update) {
	switch m, press := u.Message, u.Press; {
	case press != nil && press.Message.Chat.ID == b.ChatID:
		answer := b.hear(ctx, press.Data, press.From)
		// It stops the button's spinner, so it is worth neither a turn nor a second try.
		ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
		defer cancel()
		_ = b.call(ctx, "answerCallbackQuery", params{"callback_query_id": press.ID, "text": channel.Shorten(answer.Text, maxToast), "show_alert": !answer.Redundant}, nil)
	case m != nil && m.Chat.ID == b.ChatID && m.Forwarded == nil && m.ViaBot == nil:
		text := channel.Shorten(b.hear(ctx, withoutSlash(m.Text), m.From).Text, maxText)
		if text == "" {
			return
		}
		b.desk.Later(func(ctx context.Context) error {
			return b.call(ctx, "sendMessage", params{
				"chat_id": b.ChatID, "text": text, "entities": verbatim(text),
				"reply_parameters": params{"message_id": m.ID, "allow_sending_without_reply": true},
			}, nil)
		})
	}
}

func (b *bot) hear(ctx context.Context, text string, from user) channel.Answer {
	if slices.Contains(b.AllowedUsers, from.ID) || len(b.AllowedUsers) == 0 && from.ID == b.ChatID {
		return b.desk.Hear(ctx, text, from.String())
	}
	if _, isReply := channel.ParseReply(text); isReply {
		return channel.Stranger(fmt.Sprint(from.ID))
	}
	return channel.Answer{}
}

// withoutSlash turns "/approve@some_bot CODE" into "approve CODE".
func withoutSlash(text string) string {
	command, isCommand := strings.CutPrefix(text, "/")
	if !isCommand {
		return text
	}
	command, rest, _ := strings.Cut(command, " ")
	command, _, _ = strings.Cut(command, "@")
	return command + " " + rest
}
