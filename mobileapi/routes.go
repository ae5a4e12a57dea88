package mobileapi

import (
	"net/http"

	"github.com/airlock/airlock/gateway"
)

// Routes returns the handlers by [http.ServeMux] pattern. docs/openapi.yaml describes each.
func (s *Server) Routes() map[string]http.Handler {
	routes := map[string]http.Handler{
		"POST /mobile/session":          route(s.signIn),
		"POST /mobile/devices/register": route(s.registration),
	}
	for pattern, handle := range map[string]route{
		"GET /health":                           s.health,
		"GET /metrics":                          s.metrics,
		"GET /mobile/approvals":                 s.pending,
		"GET /mobile/approvals/stream":          s.stream,
		"GET /mobile/approvals/socket":          s.socket,
		"POST /mobile/approvals/{id}/decision":  s.decide,
		"POST /mobile/approvals/{id}/preview":   s.preview,
		"POST /mobile/approvals/decisions":      s.decideMany,
		"POST /mobile/batches/{batch}/decision": s.decideBatch,
		"GET /mobile/approvals/history":         s.history,
		"GET /mobile/approvals/export":          s.export,
		"GET /mobile/stats":                     s.stats,
		"POST /mobile/approvals/{id}/grant":     s.grant,
		"GET /mobile/grants":                    s.grants,
		"DELETE /mobile/grants/{id}":            s.revokeGrant,
		"POST /mobile/pause":                    s.pause,
		"DELETE /mobile/pause":                  s.resume,
		"GET /mobile/activity":                  s.activities,
		"GET /mobile/devices":                   s.devices,
		"PUT /mobile/device":                    forDevices(s.setPush),
		"DELETE /mobile/device":                 forDevices(s.signOut),
		"DELETE /mobile/device/push":            forDevices(s.stopPush),
		"GET /mobile/phone":                     s.phone,
		"POST /mobile/push/test":                s.testPush,
		"GET /mobile/setup":                     s.setup,
		"POST /mobile/setup/test":               s.test,

		// Upstream Airlock's other names for the same.
		"GET /version":                        s.version,
		"GET /events":                         s.stream,
		"GET /activity":                       s.activities,
		"POST /approve":                       s.decideByCode(gateway.Approved),
		"POST /deny":                          s.decideByCode(gateway.Denied),
		"POST /approval-preview/{id}":         s.preview,
		"GET /hitl/pending":                   s.pendingArray,
		"POST /hitl/approve/{id}":             s.decideByID(gateway.Approved),
		"POST /hitl/deny/{id}":                s.decideByID(gateway.Denied),
		"POST /hitl/approvals/decisions":      s.decideMany,
		"POST /hitl/batches/{batch}/decision": s.decideBatch,
		"GET /hitl/grants":                    s.grants,
		"DELETE /hitl/grants/{id}":            s.revokeGrant,
	} {
		routes[pattern] = s.forApprovers(handle)
	}
	for pattern, handle := range map[string]route{
		"DELETE /mobile/devices/{id}":     s.revokeDevice,
		"POST /mobile/links":              s.link,
		"POST /mobile/pairings":           s.pair,
		"POST /mobile/grants":             s.grantTool,
		"POST /hitl/grants":               s.grantTool,
		"POST /mobile/setup/clients/{id}": s.connect,
		"GET /audit":                      s.audit,
	} {
		routes[pattern] = s.forManagers(handle)
	}
	return routes
}

// Prefixes are the [http.ServeMux] patterns under which all the routes lie.
func Prefixes() []string {
	return []string{"/mobile/", "/hitl/", "/approval-preview/", "/health", "/metrics", "/version", "/events", "/activity", "/approve", "/deny", "/audit"}
}
