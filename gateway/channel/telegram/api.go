package telegram

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime/multipart"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/gateway/channel"
)

// params are the arguments of a Bot API method.
type params map[string]any

// call decodes a method's result into result, which may be nil.
func (b *bot) call(ctx context.Context, method string, args params, result any) error {
	body, err := json.Marshal(args)
	if err != nil {
		return channel.Permanent(err)
	}
	return b.post(ctx, method, channel.JSONHeader(), body, result)
}

func (b *bot) sendDocument(ctx context.Context, args params, name, content string, result any) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for key, value := range args {
		text, isText := value.(string)
		if !isText {
			encoded, err := json.Marshal(value)
			if err != nil {
				return channel.Permanent(err)
			}
			text = string(encoded)
		}
		_ = form.WriteField(key, text) // writing to a buffer cannot fail
	}
	file, _ := form.CreateFormFile("document", name)
	_, _ = file.Write([]byte(content))
	_ = form.Close()
	return b.post(ctx, "sendDocument", http.Header{"Content-Type": {form.FormDataContentType()}}, body.Bytes(), result)
}

func (b *bot) post(ctx context.Context, method string, header http.Header, body []byte, result any) error {
	raw, failure := channel.Post(ctx, b.methods+method, header, body)
	var answer struct {
		OK          bool           `json:"ok"`
		Result      jsontext.Value `json:"result"`
		Code        int            `json:"error_code"`
		Description string         `json:"description"`
		Parameters  struct {
			RetryAfter int   `json:"retry_after"`
			MigratedTo int64 `json:"migrate_to_chat_id"`
		} `json:"parameters"`
	}
	lenient := jsontext.AllowInvalidUTF8(true) // one odd message must not block those after it
	if err := json.Unmarshal(raw, &answer, lenient); err != nil || !answer.OK && answer.Code == 0 {
		return cmp.Or(failure, errors.New("the answer is not the Bot API's: check api_url"))
	}
	err := fmt.Errorf("%s: %s", method, answer.Description)
	switch says := func(words string) bool { return strings.Contains(answer.Description, words) }; {
	case answer.OK && result != nil:
		return json.Unmarshal(answer.Result, result, lenient)
	case answer.OK || says("message is not modified") || says("message to edit not found"):
		return nil
	case answer.Code == http.StatusUnauthorized || answer.Code == http.StatusNotFound:
		return fmt.Errorf("%w: check bot_token", err)
	case answer.Code == http.StatusConflict:
		return channel.RetryAfter(5*time.Second, fmt.Errorf("another program polls this bot, or it has a webhook: give Airlock a bot of its own (%w)", err))
	case answer.Parameters.MigratedTo != 0:
		return fmt.Errorf("the group has a new id: set chat_id to %d", answer.Parameters.MigratedTo)
	case answer.Code == http.StatusForbidden || says("chat not found"):
		return fmt.Errorf("%w: check chat_id, and press Start in the bot's chat", err)
	case answer.Code == http.StatusBadRequest && !says("rights") || answer.Code == http.StatusRequestEntityTooLarge:
		return channel.Permanent(err)
	}
	return channel.RetryAfter(time.Duration(answer.Parameters.RetryAfter)*time.Second, err)
}
