package tailnet

import (
	"errors"
	"slices"
	"strings"

	"tailscale.com/ipn"
	"tailscale.com/ipn/ipnstate"

	"github.com/airlock/airlock/mobileapi"
)

func starting(detail string) mobileapi.Tailnet {
	return mobileapi.Tailnet{State: "starting", Detail: detail}
}

func down(detail string) mobileapi.Tailnet { return mobileapi.Tailnet{State: "down", Detail: detail} }

// stateOf puts Tailscale's status in words that say what to do.
func stateOf(status *ipnstate.Status, settings *Settings, certificateProblem func(name string) error) mobileapi.Tailnet {
	warnings := strings.Join(slices.Sorted(slices.Values(status.Health)), " ") // they come in any order
	switch backend := status.BackendState; {
	case status.AuthURL != "":
		state := down("The node is not signed in. Open its sign-in link: the Devices page and airlock pair show it.")
		if status.Self.Expired || status.Self.DNSName != "" {
			state.Detail = "The node's key has expired. Open its sign-in link: the Devices page and airlock pair show it."
		}
		if strings.HasPrefix(status.AuthURL, "https://") || strings.HasPrefix(status.AuthURL, "http://") {
			state.SignInURL = status.AuthURL
		}
		return state
	case backend == ipn.NeedsMachineAuth.String():
		return down("The node waits for an admin of the tailnet to approve it, in the admin console.")
	case backend == ipn.NeedsLogin.String() && status.Self.Expired:
		return down("The node's key has expired. " + warnings)
	case backend == ipn.Stopped.String(), backend != ipn.Running.String() && strings.Contains(warnings, "error"):
		return down("The node cannot join; check auth_key, control_url and the network. " + warnings)
	case backend != ipn.Running.String():
		return starting("Joining the tailnet.")
	}

	allowed := settings.AllowedUsers
	if allowed == nil {
		if status.Self.IsTagged() {
			return down("The node is tagged, so it has no owner. Add tailnet.allowed_users, with the login names of those who approve.")
		}
		allowed = []string{status.User[status.Self.UserID].LoginName}
	}
	state := servingState(status, settings, certificateProblem)
	state.AllowedUsers = allowed
	if state.State == "ok" && !status.Self.Online {
		state.State, state.Detail = "down", "The node has lost its coordination server, so phones may not find it. "+warnings
	}
	return state
}

func servingState(status *ipnstate.Status, settings *Settings, certificateProblem func(name string) error) mobileapi.Tailnet {
	name, scheme := strings.TrimSuffix(status.Self.DNSName, "."), "http://"
	magicDNS := status.CurrentTailnet != nil && status.CurrentTailnet.MagicDNSEnabled
	if settings.https() {
		if settings.CertFile == "" && (!magicDNS || len(status.CertDomains) == 0) {
			return down("HTTPS is not enabled on this tailnet. Turn on MagicDNS and HTTPS on the admin console's DNS page or, with Headscale, set cert_file and key_file.")
		}
		if err := certificateProblem(name); errors.Is(err, errFetching) {
			return starting("Getting the certificate for " + name + ", which can take a minute.")
		} else if err != nil {
			return down("There is no certificate for " + name + ": " + err.Error())
		}
		scheme = "https://"
	} else if !magicDNS && len(status.TailscaleIPs) > 0 && status.TailscaleIPs[0].Is4() {
		name = status.TailscaleIPs[0].String()
	}
	state := mobileapi.Tailnet{State: "ok", URL: scheme + name, Detail: scheme + name}
	if settings.Agents {
		state.AgentURL = state.URL + ":" + agentPort
	}
	return state
}
