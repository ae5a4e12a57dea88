package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/airlock/airlock/gateway/channel"
	"github.com/airlock/airlock/mobileapi/push"
	"github.com/airlock/airlock/mobileapi/tailnet"
)

type tailnetBlock struct {
	Enabled          *bool `yaml:"enabled"`
	tailnet.Settings `yaml:",inline"`
}

func (f *file) tailnet(c *Config) error {
	if f.Tailnet == nil || !on(f.Tailnet.Enabled) {
		return nil
	}
	c.Tailnet = &f.Tailnet.Settings
	err := c.Tailnet.Check()
	if mistake, ok := errors.AsType[*channel.SettingError](err); ok {
		return wrong(at("tailnet", mistake.Key), "%v", err)
	}
	return err
}

// ProxyURL is where a reverse proxy serves the dashboard over HTTPS, or empty.
func (c *Config) ProxyURL() string {
	for _, origin := range c.AllowedOrigins {
		if strings.HasPrefix(origin, "https://") && c.Listeners.Dashboard != "" {
			return origin
		}
	}
	return ""
}

// webPush is on wherever a phone can reach the gate. It sends nothing until a device subscribes.
func (f *file) webPush(c *Config) error {
	listed := slices.ContainsFunc(f.Approvals.Provider, func(entry channelEntry) bool { return entry.Type == "webpush" })
	if !listed && (c.Tailnet != nil || c.ProxyURL() != "") {
		c.Channels = append(c.Channels, Channel{Type: "webpush", Settings: &push.WebSettings{}})
	}
	return nil
}

// locateKeys makes the paths of keys and certificates absolute, and returns them.
// The app's working directory means nothing, so they start from the config's folder.
func (f *file) locateKeys(configPath string) (located []string) {
	var paths []*string
	if f.Tailnet != nil {
		paths = f.Tailnet.Files()
	}
	for _, entry := range f.Approvals.Provider {
		if settings, ok := entry.settings.(interface{ Files() []*string }); ok {
			paths = append(paths, settings.Files()...)
		}
	}
	for _, path := range paths {
		rest, inHome := strings.CutPrefix(filepath.ToSlash(*path), "~/")
		switch home, err := os.UserHomeDir(); {
		case *path == "":
			continue
		case inHome && err == nil:
			*path = filepath.Join(home, rest)
		case !filepath.IsAbs(*path):
			*path = filepath.Join(filepath.Dir(configPath), *path)
		}
		located = append(located, *path)
	}
	return located
}
