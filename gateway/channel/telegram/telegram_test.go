package telegram_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/channel/channeltest"
	"github.com/airlock/airlock/gateway/channel/telegram"
)

const (
	ada, eve, group = 11, 66, -500
	byAda           = "Ada (11) via telegram"
)

func serve(t *testing.T, chat int64, allowed ...int64) (*channeltest.Telegram, *telegram.Settings) {
	t.Parallel()
	api := channeltest.NewTelegram(chat)
	t.Cleanup(func() {
		if api.Close(); api.Faults() != nil {
			t.Error(api.Faults())
		}
	})
	return api, &telegram.Settings{BotToken: channeltest.BotToken, ChatID: chat, AllowedUsers: allowed, APIURL: api.URL}
}

func start(t *testing.T, chat int64, allowed ...int64) (*channeltest.World, *channeltest.Telegram) {
	api, settings := serve(t, chat, allowed...)
	return channeltest.New(t, channeltest.Options{}).Start("telegram", settings), api
}

func TestButtonApprovesAndTheMessageIsEdited(t *testing.T) {
	w, api := start(t, ada)
	held := w.Command("echo *bold* @everyone 😀")
	w.AwaitText(api.Transcript, "command: echo *bold* @everyone 😀")
	api.Press(eve, "approve "+held.Code)
	w.AwaitText(api.Toasts, "your id, 66, is not")
	held.WantPending()

	api.Press(ada, api.Posts()[0].Buttons[0])
	held.WantRun(byAda)
	w.AwaitText(api.Transcript, "Approved by "+byAda)
	if posts := api.Posts(); len(posts) != 1 || posts[0].Buttons != nil {
		t.Errorf("want the one message, without buttons: %+v", posts)
	}
	api.Press(ada, "deny "+held.Code)
	w.AwaitText(api.Toasts, "Too late")
}

func TestOnlyWhatThePersonTypedInTheChatDecides(t *testing.T) {
	w, api := start(t, ada)
	held := w.Command("make deploy")
	forwarded := channeltest.Message(ada, ada, "approve "+held.Code)
	forwarded["forward_origin"] = map[string]any{"type": "user"}
	api.Deliver("message", forwarded)
	api.Deliver("message", channeltest.Message(eve, eve, "approve "+held.Code))
	api.Type(ada, "never approve "+held.Code)
	api.Type(ada, "Deny "+strings.ToLower(held.Code)+" wrong account")
	held.WantDenied("wrong account")
}

func TestGroupHearsOnlyAllowedUsers(t *testing.T) {
	w, api := start(t, group, ada)
	held := w.Command("make deploy")
	w.AwaitText(api.Transcript, "To approve: /approve "+held.Code)
	api.Type(eve, "/deny "+held.Code)
	api.Type(ada, "/approve@gate_bot "+held.Code)
	held.WantRun(byAda)
}

func TestLongCallGoesAsAFile(t *testing.T) {
	w, api := start(t, ada)
	content := channeltest.Numbered(5000)
	held := w.Hold("file/write", map[string]string{"content": content})
	w.AwaitText(api.Transcript, strings.ReplaceAll(content, "\n", "\n│   "))
	api.Press(ada, api.Posts()[0].Buttons[0])
	held.WantRun(byAda)
	w.AwaitText(api.Transcript, "Approved by")
}

func TestCallTooLongForAFileCanOnlyBeDenied(t *testing.T) {
	w, api := start(t, ada)
	held := w.Command(strings.Repeat("x", 3<<20))
	w.AwaitText(api.Transcript, "Review: "+channeltest.Dashboard+held.ID)
	if buttons := api.Posts()[0].Buttons; !slices.Equal(buttons, []string{"deny " + held.Code}) {
		t.Errorf("buttons %q", buttons)
	}
	api.Press(ada, "approve "+held.Code)
	w.AwaitText(api.Toasts, "Not approved")
	api.Press(ada, "deny "+held.Code)
	held.WantDenied("")
}

func TestBurstKeepsToTheRateLimit(t *testing.T) {
	w, api := start(t, ada)
	var burst []*channeltest.Held
	for i := range 150 {
		burst = append(burst, w.Hold("db/delete", map[string]int{"row": i}))
	}
	for _, held := range burst {
		w.AwaitText(api.Transcript, "Approval needed ["+held.Code+"]")
	}
	api.Type(ada, "approve "+burst[149].Code+" for 1h")
	w.Eventually("the grant to clear the rest", func() bool { return len(w.Gate.Pending()) == 0 })
	w.AwaitText(api.Transcript, " 0 still wait")
}

func TestOutagesShowAndLoseNothing(t *testing.T) {
	w, api := start(t, ada)
	w.AwaitHealth(channel.OK, "")
	api.Fail(channeltest.BadGateway)
	held := w.Command("make deploy")
	w.AwaitHealth(channel.Down, "502")
	api.Fail(func(w http.ResponseWriter, _ *http.Request) {
		channeltest.BotError(w, http.StatusConflict, "Conflict: terminated by other getUpdates request", 0)
	})
	w.AwaitHealth(channel.Down, "another program polls this bot")
	api.Fail(nil)
	w.AwaitText(api.Transcript, held.Code)
	api.Type(ada, "approve "+held.Code)
	held.WantRun(byAda)
	w.AwaitHealth(channel.OK, "")
	api.Close()
	w.AwaitHealth(channel.Down, "refused")
	if log := w.Log.String(); strings.Contains(log, "stand-in-secret") {
		t.Errorf("the token is in the log:\n%s", log)
	}
}

func TestRetryAfterIsObeyed(t *testing.T) {
	w, api := start(t, ada)
	refused := make(chan time.Time, 1)
	api.Fail(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/sendMessage") {
			api.Fail(nil)
			refused <- time.Now()
		}
		channeltest.BotError(w, http.StatusTooManyRequests, "Too Many Requests: retry after 2", 2)
	})
	w.AwaitText(api.Transcript, w.Command("ls").Code)
	if waited := time.Since(<-refused); waited < 2*time.Second {
		t.Errorf("tried again after %s", waited)
	}
}

func TestRestartKeepsTheOffsetAndTheMessage(t *testing.T) {
	api, settings := serve(t, ada)
	options := channeltest.Options{Store: gateway.NewMemoryStore(), Name: "home"}
	first := channeltest.New(t, options).Start("telegram", settings)
	held := first.Command("make deploy")
	api.Type(ada, "hello")
	first.Eventually("a later poll", func() bool { return slices.Contains(api.Offsets(), 701) })
	first.AwaitText(api.Transcript, held.Code)
	first.Stop()
	time.Sleep(time.Second) // a restart does not know when the last message went

	polls := len(api.Offsets())
	second := channeltest.New(t, options).Start("telegram", settings)
	second.AwaitHealth(channel.OK, "")
	second.Decide(held, false)
	second.AwaitText(api.Transcript, "Denied by bob via tray")
	if offset, posts := api.Offsets()[polls], api.Posts(); offset != 701 || len(posts) != 1 {
		t.Errorf("polled from %d, with the messages %+v", offset, posts)
	}
}

func TestQuestionHasAButtonForEachChoice(t *testing.T) {
	w, api := start(t, ada)
	held := w.Question("Where?", "staging", strings.Repeat("é", 200), "test", "production")
	w.AwaitText(api.Transcript, "Choice D: production")
	buttons := api.Posts()[0].Buttons
	if len(buttons) != 5 {
		t.Fatalf("want the choices and Deny: %q", buttons)
	}
	api.Press(eve, buttons[0])
	api.Press(ada, buttons[3])
	held.WantAnswer("production")
	w.AwaitText(api.Transcript, "Answered by "+byAda)
}
