package server

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway/mcp/mcptest"
	"github.com/airlock/airlock/mobileapi"
)

func TestApproversAreToldOfALogThatWasReplaced(t *testing.T) {
	dir := t.TempDir()
	first := startIn(t, dir)
	must(t, first.Close())
	must(t, os.Remove(first.home.Database()))

	s := startIn(t, dir)
	_, _, management := s.URLs()
	approver := &mobileapi.Client{URL: management, Token: "admin"}
	mcptest.Eventually(t, "the warning", func() bool {
		health, err := approver.Health(t.Context())
		must(t, err)
		return health.Status == "degraded" && strings.Contains(health.AuditError, "airlock audit accept")
	})
	mcptest.Eventually(t, "the announcement", func() bool {
		activity, err := approver.Open(t.Context(), "GET", "/activity", nil)
		must(t, err)
		defer activity.Close()
		text, _ := io.ReadAll(activity)
		return strings.Contains(string(text), "cannot be trusted")
	})
}
