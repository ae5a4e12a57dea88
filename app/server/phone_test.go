package server

import (
	"strings"
	"testing"

	"github.com/airlock/airlock/mobileapi"
)

func TestOnlyAnAgentsNoticeIsPushedWithItsBody(t *testing.T) {
	refusal := mobileapi.Activity{Title: "The config was not reloaded", Body: `chat_id must be a whole number, not "123:sesame"`}
	if pushed := forPush(refusal); pushed.Title != refusal.Title || strings.Contains(pushed.Body, "sesame") {
		t.Errorf("pushed %+v", pushed)
	}
	if notice := (mobileapi.Activity{AgentID: "coder", Body: "The tests pass."}); forPush(notice) != notice {
		t.Errorf("pushed %+v", forPush(notice))
	}
}
