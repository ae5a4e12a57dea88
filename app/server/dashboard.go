package server

import (
	"net/http"

	"github.com/airlock/airlock/frontend"
	"github.com/airlock/airlock/mobileapi"
)

const contentPolicy = "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// Dashboard serves the web app, which holds no secrets and needs no token, and
// passes the API's paths to api.
func Dashboard(api http.Handler) http.Handler {
	routes := http.NewServeMux()
	for _, prefix := range mobileapi.Prefixes() {
		routes.Handle(prefix, api)
	}
	files := http.FileServerFS(frontend.Assets())
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-cache")
		files.ServeHTTP(w, r)
	})
	return routes
}
