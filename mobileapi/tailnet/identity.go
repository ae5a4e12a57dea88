package tailnet

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"tailscale.com/client/local"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/mobileapi"
)

// admit passes on the requests of allowed identities. It asks anew for each, so
// a node that is tagged or removed loses its access at once.
func (n *Node) admit(client *local.Client) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		refuse := func(format string, args ...any) {
			mobileapi.WriteError(w, &mobileapi.Error{Status: http.StatusForbidden, Code: "forbidden", Message: fmt.Sprintf(format, args...)})
		}
		who, err := client.WhoIs(r.Context(), r.RemoteAddr)
		if err != nil {
			refuse("the tailnet does not know %s: %v", r.RemoteAddr, err)
			return
		}
		// A tagged node is not the person who set it up.
		names := who.Node.Tags
		if !who.Node.IsTagged() {
			names = []string{who.UserProfile.LoginName}
		}
		machine, _, _ := strings.Cut(who.Node.Name, ".")
		identity := gateway.VisibleLine(strings.Join(names, ", ") + " on " + machine)
		if !allows(n.State().AllowedUsers, names) {
			refuse("%s is not among this gate's tailnet.allowed_users", identity)
			return
		}
		n.config.Approvers.ServeHTTP(w, mobileapi.WithPeer(r, identity))
	})
}

func allows(allowed, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return name != "" && slices.ContainsFunc(allowed, func(user string) bool { return strings.EqualFold(user, name) })
	})
}
