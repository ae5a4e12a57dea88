package mcp

import (
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

const (
	sessionMetaKey   = "dev.airlock/session"
	sessionHeader    = "X-Airlock-Session-Id"
	projectHeader    = "X-Airlock-Project"
	maxSessionLength = 128
)

// sessionOf returns the conversation that the agent says a call belongs to. The
// transport's session is never that: a retry over a new one must be the same call.
func sessionOf(r *http.Request, meta object) string {
	sessions := [3]string{meta.text(sessionMetaKey), headerOf(r, sessionHeader)}
	if r.URL.RawQuery != "" {
		sessions[2] = r.URL.Query().Get("session")
	}
	for _, session := range sessions {
		if session != "" && len(session) <= maxSessionLength && !strings.ContainsFunc(session, notInSession) {
			return session
		}
	}
	return ""
}

func notInSession(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("._:@-", r) }

// projectOf returns the folder that the client was launched in. Upstreams act on
// the gate's machine, so only a caller on the local socket, who is the gate's own
// user, may name a folder there as its project.
func projectOf(r *http.Request) string {
	claim := headerOf(r, projectHeader)
	if claim == "" {
		return ""
	}
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(net.Addr); !ok || local.Network() != "unix" {
		return ""
	}
	dir, err := url.PathUnescape(claim)
	if err != nil || !filepath.IsAbs(dir) {
		return ""
	}
	dir = filepath.Clean(dir)
	if tooWide(dir) {
		return ""
	}
	return dir
}

// tooWide reports whether dir is a root, the home folder or a folder above that, under any name.
func tooWide(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil || filepath.Dir(dir) == dir {
		return true
	}
	home, _ := os.UserHomeDir()
	for wide := home; ; wide = filepath.Dir(wide) {
		if other, err := os.Stat(wide); err == nil && os.SameFile(info, other) {
			return true
		}
		if filepath.Dir(wide) == wide {
			return false
		}
	}
}

// toolUseIDOf returns the model's id for a call, which its hook was given too.
func toolUseIDOf(meta object) string {
	if id := meta.text("claudecode/toolUseId"); id != "" {
		return id
	}
	return meta.text("callId")
}
