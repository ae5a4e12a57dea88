package config

import (
	"errors"
	"os"
	"regexp"
	"time"

	"github.com/airlock/airlock/app/home"
)

type store struct {
	Type string `yaml:"type"`
	URL  string `yaml:"url"`
}

func (s store) redisURL() (string, error) {
	switch {
	case s.Type != "" && s.Type != "sqlite" && s.Type != "redis":
		return "", wrong(at("store", "type"), "unknown store type %q: use sqlite or redis", s.Type)
	case s.Type != "redis" && s.URL != "":
		return "", wrong(at("store", "url"), `only Redis has a url: add "type: redis", or remove it`)
	case s.Type == "redis" && !regexp.MustCompile(`^(rediss?|unix)://`).MatchString(s.URL):
		return "", wrong(at("store", "url"), `Redis needs its address, as in "url: redis://127.0.0.1:6379/0"`)
	}
	return s.URL, nil
}

func (f *file) store(c *Config) (err error) {
	c.RedisURL, err = f.Store.redisURL()
	return err
}

func (f *file) retention(c *Config) error {
	const century = 36_500
	switch days := f.Audit.RetentionDays; {
	case days == nil:
	case *days < 1 || *days > century:
		return wrong(at("audit", "retention_days"), "retention_days must be between 1 and %d: remove it to keep everything", century)
	default:
		c.Retention = time.Duration(*days) * 24 * time.Hour
	}
	return nil
}

// LoadRedisURL is [Load] for [Config.RedisURL] alone, so that commands which only
// need the store work without the variables that the rest of the file uses.
func LoadRedisURL(path string, h home.Home) (url string, err error) {
	err = read(path, h, func(source source) error {
		_, node := member(source.root, "store")
		if node == nil {
			return nil
		}
		var s store
		if err := source.decode(node, &s, h); err != nil {
			return err
		}
		url, err = s.redisURL()
		return err
	})
	if path == "" && errors.Is(err, os.ErrNotExist) {
		return "", nil
	}
	return url, err
}
