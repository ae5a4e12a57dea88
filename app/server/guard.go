package server

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/airlock/airlock/app/config"
	"github.com/airlock/airlock/mobileapi"
)

// Guard refuses what another site's page sends to a TCP listener: a foreign
// Origin, or on loopback a foreign Host, which is how DNS rebinding looks. A
// listener bound more widely is meant to be reached by names that it cannot know.
func Guard(listener net.Listener, allowedOrigins func() []string, next http.Handler) http.Handler {
	return guard(listener.Addr().(*net.TCPAddr).IP.IsLoopback(), allowedOrigins, next)
}

func guard(loopback bool, allowedOrigins func() []string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case loopback && !knownHost(r.Host, allowedOrigins):
			forbid(w, "this Host is not the gate's; behind a proxy, add the proxy's origin to server.allowed_origins")
		case !knownOrigin(r, allowedOrigins):
			forbid(w, "this Origin is not in server.allowed_origins")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func knownHost(host string, allowedOrigins func() []string) bool {
	return config.IsLoopback((&url.URL{Host: host}).Hostname()) ||
		slices.ContainsFunc(allowedOrigins(), func(origin string) bool { return strings.EqualFold(hostOf(origin), host) })
}

func knownOrigin(r *http.Request, allowedOrigins func() []string) bool {
	origin := r.Header.Get("Origin")
	// A page cannot forge Sec-Fetch-Site, which holds even when a proxy rewrites Host.
	return origin == "" || hostOf(origin) == r.Host || r.Header.Get("Sec-Fetch-Site") == "same-origin" ||
		slices.Contains(allowedOrigins(), origin)
}

func hostOf(origin string) string {
	_, host, _ := strings.Cut(origin, "://")
	return host
}

func forbid(w http.ResponseWriter, message string) {
	mobileapi.WriteError(w, forbidden(message))
}

func forbidden(message string) error {
	return &mobileapi.Error{Status: http.StatusForbidden, Code: "forbidden", Message: message}
}
