package tailnet

import (
	"regexp"
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway/channel"
)

// Settings are the keys of the config's tailnet block.
type Settings struct {
	// Hostname empty means airlock.
	Hostname string `yaml:"hostname"`
	// AuthKey empty means that a person opens a sign-in link.
	AuthKey string `yaml:"auth_key"`
	// ControlURL empty means Tailscale's own server.
	ControlURL string `yaml:"control_url"`
	// Tags are what the node asks to be tagged with.
	Tags []string `yaml:"tags"`
	// AllowedUsers are login names and tags. Nil means the node's owner.
	AllowedUsers []string `yaml:"allowed_users"`
	// Agents serves the agents' side too.
	Agents bool `yaml:"agents"`
	// HTTPS false leaves the encryption to the tailnet alone.
	HTTPS *bool `yaml:"https"`
	// CertFile and KeyFile replace the certificate that Tailscale would get.
	CertFile string `yaml:"cert_file"`
	KeyFile  string `yaml:"key_file"`
}

func (s *Settings) https() bool { return s.HTTPS == nil || *s.HTTPS }

// Files returns the keys that name files.
func (s *Settings) Files() []*string { return []*string{&s.CertFile, &s.KeyFile} }

// Check returns a [*channel.SettingError] for a value that cannot work.
func (s *Settings) Check() error {
	notOneName := func(user string) bool {
		return user == "" || strings.ContainsAny(user, "*, ") || strings.Contains(user, "group:")
	}
	switch {
	case s.Hostname != "" && !regexp.MustCompile(`(?i)^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`).MatchString(s.Hostname):
		return channel.Wrong("hostname", "hostname is the first part of the node's name: use letters, digits and dashes, as in airlock")
	case s.AllowedUsers != nil && len(s.AllowedUsers) == 0:
		return channel.Wrong("allowed_users", "allowed_users is empty, so nobody could approve: list a login name, or remove the key")
	case slices.ContainsFunc(s.AllowedUsers, notOneName):
		return channel.Wrong("allowed_users", `allowed_users takes no patterns or groups: list each login name or tag, as in [ada@example.com, "tag:phones"]`)
	case slices.ContainsFunc(s.Tags, func(tag string) bool { return !strings.HasPrefix(tag, "tag:") }):
		return channel.Wrong("tags", `a tag starts with "tag:", as in "tag:airlock"`)
	case len(s.Tags) > 0 && s.AllowedUsers == nil:
		return channel.Wrong("tags", "a tagged node has no owner: add allowed_users, with the login names of those who approve")
	case (s.CertFile == "") != (s.KeyFile == ""):
		return channel.Wrong("cert_file", "cert_file and key_file go together: add the other")
	case s.CertFile != "" && !s.https():
		return channel.Wrong("https", "with https off the certificate would not be used: remove one of the two")
	}
	return channel.CheckURL("control_url", s.ControlURL, "https", "http")
}
