package server

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/token"
	"github.com/airlock/airlock/mobileapi"
)

// An audience is who a route is for.
type audience string

const (
	agents      audience = "agents"
	localAgents audience = "the agents' socket"
	approvers   audience = "approvers"
	managers    audience = "approvers but for phones"
	signingIn   audience = "whoever has a link"
	browsers    audience = "anyone at the dashboard"
	homeOwner   audience = "the approvers' socket"
)

// everyRoute is all that the gate serves. A route with no method takes any.
var everyRoute = map[audience][]string{
	agents: {
		"POST /hook", "/agents/{agent}/mcp", "GET /agents/{agent}/sse", "POST /agents/{agent}/messages",
		"GET /agents/{agent}/tools", "POST /agents/{agent}/tools/invoke",
		"POST /calls", "GET /calls/{id}", "DELETE /calls/{id}", "POST /calls/{id}/claim", "POST /calls/{id}/report",
		"POST /agents/{agent}/calls", "GET /agents/{agent}/calls/{id}", "DELETE /agents/{agent}/calls/{id}",
		"POST /agents/{agent}/calls/{id}/claim", "POST /agents/{agent}/calls/{id}/report",
	},
	localAgents: {"POST /tokens/reload", "POST /hook/shortcut"},
	approvers: {
		"GET /health", "GET /metrics", "GET /version", "GET /events", "GET /activity", "POST /approve", "POST /deny", "POST /approval-preview/{id}",
		"GET /mobile/approvals", "GET /mobile/approvals/stream", "GET /mobile/approvals/socket", "GET /mobile/approvals/history", "GET /mobile/approvals/export",
		"POST /mobile/approvals/{id}/decision", "POST /mobile/approvals/{id}/preview", "POST /mobile/approvals/{id}/grant",
		"POST /mobile/approvals/decisions", "POST /mobile/batches/{batch}/decision",
		"GET /mobile/stats", "GET /mobile/activity", "GET /mobile/grants", "DELETE /mobile/grants/{id}", "POST /mobile/pause", "DELETE /mobile/pause",
		"GET /mobile/devices", "PUT /mobile/device", "DELETE /mobile/device", "DELETE /mobile/device/push",
		"GET /mobile/phone", "POST /mobile/push/test", "GET /mobile/setup", "POST /mobile/setup/test",
		"GET /hitl/pending", "POST /hitl/approve/{id}", "POST /hitl/deny/{id}", "POST /hitl/approvals/decisions",
		"POST /hitl/batches/{batch}/decision", "GET /hitl/grants", "DELETE /hitl/grants/{id}",
	},
	managers: {
		"POST /mobile/devices/register", "DELETE /mobile/devices/{id}", "POST /mobile/links", "POST /mobile/pairings",
		"POST /mobile/grants", "POST /hitl/grants", "POST /mobile/setup/clients/{id}", "GET /audit",
	},
	signingIn: {"POST /mobile/session"},
	browsers:  {"/"},
	homeOwner: {"GET /owner/checkup", "POST /owner/test-push"},
}

// A door is one way to reach the gate.
type door struct {
	url       string
	transport http.RoundTripper
	serves    []audience
	// refuses are the headers that it must turn away when they are another site's.
	refuses []string
	// trusting is set where the home's file permissions stand in for an agent's token.
	trusting bool
}

var doors = map[string]func(*testing.T, *Server) door{
	"agents": func(_ *testing.T, s *Server) door {
		return door{url: s.agents.url(), serves: []audience{agents}, refuses: []string{"Origin", "Host"}}
	},
	"dashboard": func(_ *testing.T, s *Server) door {
		return door{url: s.dashboard.url(), serves: []audience{approvers, managers, signingIn, browsers}, refuses: []string{"Origin", "Host"}}
	},
	"management": func(_ *testing.T, s *Server) door {
		return door{url: s.management.url(), serves: []audience{approvers, managers, signingIn}, refuses: []string{"Origin", "Host"}}
	},
	// No page can reach a socket.
	"agent.sock": func(_ *testing.T, s *Server) door {
		return door{url: localURL, transport: s.home.AgentTransport(), serves: []audience{agents, localAgents}, trusting: true}
	},
	"approver.sock": func(_ *testing.T, s *Server) door {
		return door{url: localURL, transport: s.home.ApproverTransport(), serves: []audience{approvers, managers, signingIn, homeOwner}}
	},
	// A node goes by names that it cannot know, so any Host will do.
	"tailnet approvers": func(t *testing.T, s *Server) door {
		routes, _ := s.tailnetRoutes()
		return door{url: asAllowedPeer(t, routes), serves: []audience{approvers, managers, signingIn, browsers}, refuses: []string{"Origin"}}
	},
	"tailnet agents": func(t *testing.T, s *Server) door {
		_, routes := s.tailnetRoutes()
		return door{url: asAllowedPeer(t, routes), serves: []audience{agents}, refuses: []string{"Origin"}}
	},
}

func asAllowedPeer(t *testing.T, routes http.Handler) (url string) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		routes.ServeHTTP(w, mobileapi.WithPeer(r, "ada on phone"))
	}))
	t.Cleanup(site.Close)
	return site.URL
}

var foreign = map[string][]string{"Host": {"rebound.example"}, "Origin": {"https://other.example", "null", "http://127.0.0.1:1"}}

// status makes a request, with header as pairs.
func (d door) status(t *testing.T, route, secret string, header ...string) int {
	method, path, _ := strings.Cut(route, " ")
	body := `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	if strings.HasSuffix(path, "/decision") {
		body = `{"decision":"approved"}`
	}
	request, err := http.NewRequestWithContext(t.Context(), method, d.url+path, strings.NewReader(body))
	must(t, err)
	if secret != "" {
		request.Header.Set("Authorization", "Bearer "+secret)
	}
	for pair := range slices.Chunk(append(header, "Content-Type", "application/json", "Accept", "application/json, text/event-stream"), 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := cmp.Or(d.transport, http.DefaultTransport).RoundTrip(request)
	must(t, err)
	response.Body.Close()
	return response.StatusCode
}

var methods = []string{"GET", "POST", "PUT", "PATCH", "DELETE"}

// requestsOf returns every method on every known path, with who it is for if anybody.
func requestsOf(id string) map[string]audience {
	requests := map[string]audience{}
	for who, routes := range everyRoute {
		for _, route := range routes {
			own, path, _ := strings.Cut(strings.NewReplacer("{agent}", "coder", "{id}", id, "{batch}", id).Replace(route), "/")
			for _, method := range methods {
				if request := method + " /" + path; own == "" || own == method+" " {
					requests[request] = who
				} else if requests[request] == "" {
					requests[request] = ""
				}
			}
		}
	}
	requests["DELETE /mobile/devices/register"] = managers // the device with that id
	return requests
}

func TestEveryRouteAtEveryDoor(t *testing.T) {
	for name, open := range doors {
		t.Run(name, func(t *testing.T) {
			s := startIn(t, t.TempDir())
			d := open(t, s)
			issue := func(like token.Token, revoke bool) string {
				issued, secret, err := s.tokens.Issue(t.Context(), like, Owner())
				if must(t, err); revoke {
					must(t, s.tokens.Revoke(t.Context(), issued.ID, Owner()))
				}
				return secret
			}
			strangers := map[string]string{
				"no token": "", "a wrong token": "wrong",
				"a revoked agent's token":    issue(token.Token{Role: token.Agent, Name: "coder"}, true),
				"a revoked approver's token": issue(token.Token{Role: token.Admin, Name: "ada"}, true),
			}
			link, phone := issue(token.Token{Role: token.Link}, false), issue(token.Token{Role: token.Device, Name: "phone", Paired: true}, false)
			rightful := "admin"
			if slices.Contains(d.serves, agents) {
				rightful, strangers["an approver's token"], strangers["a phone's token"] = "coder", "admin", phone
			} else {
				strangers["an agent's token"], strangers["the agents' shared token"] = "coder", "shared"
			}
			held, err := s.gate.Propose(t.Context(), gateway.Call{Agent: "coder", Tool: "a/b"}, gateway.Escalate("for the walk"))
			must(t, err)
			requests := requestsOf(held.ID)
			want := func(request, with string, got int, allowed ...int) {
				if !slices.Contains(allowed, got) {
					t.Errorf("%s with %s = %d, want %d", request, with, got, allowed)
				}
			}
			guarded := func(who audience) bool {
				return slices.Contains(d.serves, who) && !d.trusting && slices.Contains([]audience{agents, approvers, managers}, who)
			}

			// One secret at a time, which the limit on wrong ones counts once.
			for with, secret := range strangers {
				for request, who := range requests {
					if guarded(who) {
						want(request, with, d.status(t, request, secret), http.StatusUnauthorized)
					}
				}
			}
			for request, who := range requests {
				if !slices.Contains(d.serves, who) {
					want(request, "a good token, at the wrong door", d.status(t, request, rightful), http.StatusNotFound, http.StatusMethodNotAllowed)
					continue
				}
				if guarded(who) && request != "POST /mobile/devices/register" {
					want(request, "a link's code", d.status(t, request, link), http.StatusUnauthorized)
				}
				if who == managers {
					want(request, "a phone's token", d.status(t, request, phone), http.StatusForbidden)
				}
				for _, header := range d.refuses {
					for _, value := range foreign[header] {
						want(request, fmt.Sprint("a good token and ", header, " ", value), d.status(t, request, rightful, header, value), http.StatusForbidden)
					}
				}
			}
			if len(s.gate.Pending()) != 1 || s.gate.Paused() != nil {
				t.Error("a refused request took effect")
			}

			good := map[string]string{"admin": "GET /health", "coder": "POST /agents/coder/mcp"}[rightful]
			for _, header := range [][]string{nil, {"Host", "localhost"}, {"Host", "gate.example"}, {"Origin", "https://gate.example"}} {
				want(good, fmt.Sprint("a good token and ", header), d.status(t, good, rightful, header...), http.StatusOK)
			}
		})
	}
}

func TestATokenActsOnlyAsItsOwnAgent(t *testing.T) {
	d := doors["agents"](t, startIn(t, t.TempDir()))
	for c, want := range map[[2]string]int{{"coder", "shared"}: 401, {"plain", "shared"}: 200, {"plain", "coder"}: 403, {"nobody", "shared"}: 403} {
		if got := d.status(t, "POST /agents/"+c[0]+"/mcp", c[1]); got != want {
			t.Errorf("as %s with %q = %d, want %d", c[0], c[1], got, want)
		}
	}
}

var routeLike = regexp.MustCompile("^[\"`]((?:[A-Z]+ )?/[\\w./{}$-]*)[\"`]$")

// A mux cannot list its routes, so this looks for paths in the source. The walk finds a new method on a known path.
func TestTheTableHasEveryRoute(t *testing.T) {
	var known []string
	for _, routes := range everyRoute {
		known = append(known, routes...)
	}
	for _, sources := range []string{"*.go", "../shortcut/wire.go", "../../mobileapi/*.go", "../../gateway/callapi/*.go", "../../gateway/hook/*.go"} {
		files, err := filepath.Glob(sources)
		must(t, err)
		for _, path := range slices.DeleteFunc(files, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			file, err := parser.ParseFile(gotoken.NewFileSet(), path, nil, 0)
			must(t, err)
			for node := range ast.Preorder(file) {
				literal, ok := node.(*ast.BasicLit)
				if !ok || !routeLike.MatchString(literal.Value) || strings.Contains(literal.Value, "/proc/") {
					continue
				}
				// A path with no method may be one piece of a route.
				found := routeLike.FindStringSubmatch(literal.Value)[1]
				if !slices.ContainsFunc(known, func(route string) bool { return route == found || found[0] == '/' && isPieceOf(route, found) }) {
					t.Errorf("%s has the route %q; add it to everyRoute", path, found)
				}
			}
		}
	}
}

func isPieceOf(route, piece string) bool {
	return strings.HasSuffix(route, piece) || strings.HasSuffix(piece, "/") && strings.Contains(route, piece)
}
