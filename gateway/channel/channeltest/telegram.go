package channeltest

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

// BotToken is the only token that a [Telegram] knows.
const BotToken = "4242:stand-in-secret"

// Telegram stands in for the Bot API, with one chat.
type Telegram struct {
	Service
	chat int64

	files   map[int]string // by message id
	updates []object
	next    int // the id of the next update
	offsets []int
	toasts  []string
}

type object = map[string]any

// NewTelegram starts a stand-in. A negative chat is a group.
func NewTelegram(chat int64) *Telegram {
	t := &Telegram{chat: chat, files: map[int]string{}, next: 700}
	t.start(t)
	return t
}

type botCall struct {
	Chat    int64  `json:"chat_id"`
	Message int    `json:"message_id"`
	Text    string `json:"text"`
	Caption string `json:"caption"`
	Markup  struct {
		Rows [][]struct {
			Data string `json:"callback_data"`
		} `json:"inline_keyboard"`
	} `json:"reply_markup"`
	ParseMode       string   `json:"parse_mode"`
	Entities        []entity `json:"entities"`
	CaptionEntities []entity `json:"caption_entities"`
	Offset, Timeout int
	file            string
}

type entity struct {
	Type           string
	Offset, Length int
}

func readBotCall(r *http.Request) (call botCall, err error) {
	file, _, err := r.FormFile("document")
	if err != nil {
		err = json.NewDecoder(r.Body).Decode(&call)
		return call, err
	}
	content, err := io.ReadAll(file)
	call.file, call.Caption = string(content), r.FormValue("caption")
	for key, into := range (object{"chat_id": &call.Chat, "reply_markup": &call.Markup, "caption_entities": &call.CaptionEntities}) {
		if err == nil {
			err = json.Unmarshal([]byte(r.FormValue(key)), into)
		}
	}
	return call, err
}

// BotError answers as the Bot API does when it refuses.
func BotError(w http.ResponseWriter, code int, description string, retryAfter int) {
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(object{"ok": false, "error_code": code, "description": description, "parameters": object{"retry_after": retryAfter}})
}

func (t *Telegram) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	method, known := strings.CutPrefix(r.URL.Path, "/bot"+BotToken+"/")
	call, err := readBotCall(r)
	if !known || err != nil {
		BotError(w, http.StatusUnauthorized, "Unauthorized", 0)
		return
	}
	if method == "getUpdates" {
		_ = json.NewEncoder(w).Encode(object{"ok": true, "result": t.poll(r, call)})
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	interval := time.Second
	if t.chat < 0 {
		interval = time.Minute / 20
	}
	if method != "answerCallbackQuery" && t.tooSoon(interval) {
		t.faults = append(t.faults, "too many requests")
		BotError(w, http.StatusTooManyRequests, "Too Many Requests: retry after 1", 1)
	} else if fault := t.apply(method, call); fault != "" {
		t.faults = append(t.faults, fault)
		BotError(w, http.StatusBadRequest, "Bad Request: "+fault, 0)
	} else {
		_ = json.NewEncoder(w).Encode(object{"ok": true, "result": object{"message_id": len(t.posts)}})
	}
}

func (t *Telegram) apply(method string, call botCall) (fault string) {
	post := Post{Text: call.Text + call.Caption}
	for _, button := range slices.Concat(call.Markup.Rows...) {
		post.Buttons = append(post.Buttons, button.Data)
	}
	edit := strings.HasPrefix(method, "edit")
	switch size := characters(post.Text); {
	case method == "answerCallbackQuery" && size <= 200:
		t.toasts = append(t.toasts, call.Text)
	case method == "answerCallbackQuery" || size == 0 || size > 4096 || characters(call.Caption) > 1024:
		return "message is empty or too long"
	case call.Chat != t.chat:
		return "chat not found"
	case len(post.Buttons) > 100 || slices.ContainsFunc(post.Buttons, func(data string) bool { return len(data) > 64 }):
		return "BUTTON_DATA_INVALID"
	case call.ParseMode != "" || !slices.Equal(append(call.Entities, call.CaptionEntities...), []entity{{"pre", 0, size}}):
		return "Telegram would look for mentions and links in this text"
	case edit && (call.Message < 1 || call.Message > len(t.posts)):
		return "message to edit not found"
	case edit && (method == "editMessageCaption") != (t.files[call.Message] != ""):
		return "there is no text or caption in the message to edit"
	case edit:
		post.Text += t.files[call.Message]
		t.posts[call.Message-1] = post
	default:
		if call.file != "" {
			t.files[len(t.posts)+1] = "\n" + call.file
		}
		post.Text += t.files[len(t.posts)+1]
		t.posts = append(t.posts, post)
	}
	return ""
}

func (t *Telegram) poll(r *http.Request, call botCall) []object {
	t.mu.Lock()
	t.offsets = append(t.offsets, call.Offset)
	t.updates = slices.DeleteFunc(t.updates, func(u object) bool { return u["update_id"].(int) < call.Offset })
	t.mu.Unlock()
	for end := time.Now().Add(time.Duration(call.Timeout) * time.Second); ; time.Sleep(10 * time.Millisecond) {
		t.mu.Lock()
		updates, failing := append([]object{}, t.updates...), t.failure != nil
		t.mu.Unlock()
		if len(updates) > 0 || failing || r.Context().Err() != nil || time.Now().After(end) {
			return updates
		}
	}
}

// Deliver queues an update of a kind such as "message".
func (t *Telegram) Deliver(kind string, content map[string]any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.updates, t.next = append(t.updates, object{"update_id": t.next, kind: content}), t.next+1
}

// Message returns what the bot gets when a user types in a chat.
func Message(chat, user int64, text string) map[string]any {
	return object{"message_id": 9000, "chat": object{"id": chat}, "from": object{"id": user, "first_name": "Ada"}, "text": text}
}

// Type has a user write in the chat.
func (t *Telegram) Type(user int64, text string) { t.Deliver("message", Message(t.chat, user, text)) }

// Press has a user press a button with some data, whether or not a message has one.
func (t *Telegram) Press(user int64, data string) {
	message := Message(t.chat, user, "")
	t.Deliver("callback_query", object{"id": "1", "from": message["from"], "message": message, "data": data})
}

// Toasts returns the answers to presses, one a line.
func (t *Telegram) Toasts() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Join(t.toasts, "\n")
}

// Offsets returns the offset of each poll so far.
func (t *Telegram) Offsets() []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.offsets)
}
