package slack_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/gateway/channel/channeltest"
	"github.com/airlock/airlock/gateway/channel/slack"
)

const (
	ada, eve = "U1", "U6"
	byAda    = "ada (U1) via slack"
)

func start(t *testing.T, appToken string) (*channeltest.World, *channeltest.Slack) {
	t.Parallel()
	api := channeltest.NewSlack()
	t.Cleanup(func() {
		if api.Close(); api.Faults() != nil {
			t.Error(api.Faults())
		}
	})
	settings := &slack.Settings{WebhookURL: api.URL + channeltest.HookPath, APIURL: api.URL + "/api", AppToken: appToken}
	if appToken != "" {
		settings.AllowedUsers = []string{ada}
	}
	return channeltest.New(t, channeltest.Options{}).Start("slack", settings), api
}

func TestWebhookAloneTellsAndOffersNoButtons(t *testing.T) {
	w, api := start(t, "")
	held := w.Command("echo <!channel> && cat <http://x|here>")
	w.AwaitText(api.Transcript, "command: echo <!channel> && cat <http://x|here>")
	if post := api.Posts()[0]; post.Buttons != nil || !strings.Contains(post.Text, channeltest.Dashboard+held.ID) {
		t.Errorf("want a link and no buttons: %+v", post)
	}
	w.Decide(held, true)
	w.AwaitText(api.Transcript, "["+held.Code+"] Approved by bob via tray")
}

func TestButtonsAndCommandHearOnlyAllowedUsers(t *testing.T) {
	w, api := start(t, channeltest.AppToken)
	first := w.Command("make deploy")
	w.AwaitText(api.Transcript, "To approve: /airlock approve "+first.Code)
	api.Click(eve, "approve "+first.Code)
	w.AwaitText(api.Asides, "your id, U6, is not")
	first.WantPending()
	api.Click(ada, api.Posts()[0].Buttons[0])
	first.WantRun(byAda)

	api.Refresh()
	second := w.Command("make clean")
	api.Command(eve, "approve "+second.Code)
	api.Command(ada, "deny "+second.Code+" a &lt; b")
	second.WantDenied("a < b")
	api.Command(ada, "approve ZZZZZZZZ")
	w.AwaitText(api.Asides, "Unknown code")
}

func TestLongCallComesInPartsWithButtonsLast(t *testing.T) {
	w, api := start(t, channeltest.AppToken)
	content := channeltest.Numbered(800) + strings.Repeat("&", 2000)
	held := w.Hold("file/write", map[string]string{"content": content})
	w.AwaitText(api.Transcript, "Approval needed")
	api.Fail(channeltest.BadGateway)
	w.AwaitHealth(channel.Down, "502")
	api.Fail(nil)
	w.AwaitText(api.Transcript, "To deny")

	posts := api.Posts()
	joined := strings.NewReplacer("\n["+held.Code+"] continued", "", "\n│↳ ", "", "\n│   ", "\n").Replace(api.Transcript())
	if len(posts) < 2 || !strings.Contains(joined, content) {
		t.Fatalf("%d messages do not add up to the call", len(posts))
	}
	if withButtons := slices.IndexFunc(posts, func(p channeltest.Post) bool { return p.Buttons != nil }); withButtons != len(posts)-1 {
		t.Errorf("the first buttons are on message %d of %d", withButtons+1, len(posts))
	}
	api.Click(ada, "approve "+held.Code)
	held.WantRun(byAda)
	if strings.Contains(w.Log.String(), "standInSecret") {
		t.Errorf("the webhook is in the log:\n%s", w.Log)
	}
}

func TestCallTooLongCanOnlyBeDenied(t *testing.T) {
	w, api := start(t, channeltest.AppToken)
	held := w.Command(strings.Repeat("<", 1<<20))
	w.AwaitText(api.Transcript, "Review: "+channeltest.Dashboard+held.ID)
	api.Command(ada, "approve "+held.Code)
	w.AwaitText(api.Asides, "Not approved")
	api.Click(ada, api.Posts()[0].Buttons[0])
	held.WantDenied("")
}

func TestBurstKeepsToTheLimits(t *testing.T) {
	w, api := start(t, channeltest.AppToken)
	var codes []string
	for i := range 60 {
		codes = append(codes, w.Hold("db/delete", map[string]int{"row": i}).Code)
	}
	for _, code := range codes {
		w.AwaitText(api.Transcript, "Approval needed ["+code+"]")
	}
}

func TestWrongAppTokenShowsInTheHealth(t *testing.T) {
	w, _ := start(t, "xapp-wrong")
	w.AwaitHealth(channel.Down, "(invalid_auth): check app_token")
}

func TestQuestionHasAButtonForEachChoice(t *testing.T) {
	w, api := start(t, channeltest.AppToken)
	held := w.Question("Where?", "staging", "production")
	w.AwaitText(api.Transcript, "To answer: /airlock answer "+held.Code)
	api.Click(ada, api.Posts()[0].Buttons[1])
	held.WantAnswer("production")
}
