package config

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway/channel/telegram"
	"github.com/airlock/airlock/gateway/channel/webhook"
)

const channelSecrets = `TELEGRAM_BOT_TOKEN=1:sesame
TELEGRAM_CHAT_ID=42
SLACK_WEBHOOK_URL=http://127.0.0.1:1/sesame
SLACK_APP_TOKEN=xapp-sesame
WEBHOOK_SECRET=c2VzYW1l
WEBHOOK_TOKEN=sesame
OPENCLAW_TOKEN=sesame
`

func TestChannelsAreRead(t *testing.T) {
	c, err := load(t, `
approvals:
  batch_window_ms: 10000
  provider:
    - type: telegram
      bot_token: ${TELEGRAM_BOT_TOKEN}
      chat_id: ${TELEGRAM_CHAT_ID}
      allowed_users: ["42"]
      delay_ms: 20000
    - {type: dashboard, port: 5000}
    - {type: slack, enabled: false}
    - &hook {type: webhook, url: "http://127.0.0.1:1/a", headers: {Authorization: 'Bearer ${WEBHOOK_TOKEN}'}}
    - {<<: *hook, url: "http://127.0.0.1:1/b"}
`, channelSecrets)
	if err != nil {
		t.Fatal(err)
	}
	headers := map[string]string{"Authorization": "Bearer sesame"}
	want := []Channel{
		{"telegram", 20 * time.Second, &telegram.Settings{BotToken: "1:sesame", ChatID: 42, AllowedUsers: []int64{42}}},
		{"webhook", 0, &webhook.Settings{URL: "http://127.0.0.1:1/a", Headers: headers}},
		{"webhook", 0, &webhook.Settings{URL: "http://127.0.0.1:1/b", Headers: headers}},
	}
	if !reflect.DeepEqual(c.Channels, want) || c.BatchWindow != 10*time.Second || c.Listeners.Dashboard != "127.0.0.1:5000" {
		t.Errorf("got %+v", c)
	}
}

func TestChannelMistakesNameTheLineAndTheFix(t *testing.T) {
	const bot = "type: telegram; bot_token: ${TELEGRAM_BOT_TOKEN}; "
	mistakes := map[string]string{
		"bot_token: x":                                                      `3: .*has no type`,
		"type: telegram; chat_id: 1":                                        `3: .*no bot_token: add it, with the token that @BotFather`,
		bot + "chat_id: '@me'":                                              `5: .*whole number`,
		bot + "chat_id: -5":                                                 `5: .*add allowed_users`,
		bot + "chat_id: 5; webhook_url: x":                                  `6: .*"webhook_url" in the telegram channel`,
		bot + "chat_id: 5; delay_ms: 300000":                                `6: .*would time out before`,
		bot + "chat_id: 5; api_url: sesame":                                 `6: .*starts with https://`,
		"type: dashboard; delay_ms: 5":                                      `4: .*remove delay_ms`,
		"type: stdio; port: 5":                                              `4: .*"port" in the stdio channel`,
		"type: stdio\n    - type: tui":                                      `4: .*already uses the terminal`,
		"type: dashboard\n    - type: dashboard":                            `4: .*already a dashboard`,
		"type: openclaw; token: x; gateway_url: x:1":                        `5: .*starts with ws://`,
		"type: webhook; url: http://x; secret: sesame!":                     `5: .*must be base64`,
		"type: slack; webhook_url: http://x; app_token: ${SLACK_APP_TOKEN}": `5: .*add allowed_users`,
		"stdio": `3: .*"type: dashboard"`,
	}
	if runtime.GOOS != "darwin" {
		mistakes["type: macos"] = `3: .*only on macOS`
	}
	for entry, want := range mistakes {
		_, err := load(t, "approvals:\n  provider:\n    - "+strings.ReplaceAll(entry, "; ", "\n      "), channelSecrets)
		if got := fmt.Sprint(err); !regexp.MustCompile(`airlock.yaml:`+want).MatchString(got) || strings.Contains(got, "sesame") {
			t.Errorf("%q:\ngot  %s\nwant %s", entry, got, want)
		}
	}
}

func TestExamplesInTheChannelsPageLoad(t *testing.T) {
	page, err := os.ReadFile("../../docs/channels.md")
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(examples) == 0 {
		t.Fatalf("no examples: %v", err)
	}
	for _, example := range examples {
		if _, err := load(t, example[1], channelSecrets); err != nil {
			t.Errorf("%s: %v", example[1], err)
		}
	}
}
