package connect

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/airlock/airlock/app/atomicfile"
	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/gateway/hook"
	"github.com/airlock/airlock/mobileapi"
)

// A credential is an agent's token, with the only gate that it is sent to.
type credential struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

func credentialPath(h home.Home, client string) string {
	return filepath.Join(h.Dir, "hook-"+filepath.Base(client)+".json")
}

// StoredToken returns the token that `airlock connect` kept for a client and a gate, or "".
func StoredToken(h home.Home, client, gateURL string) string {
	var stored credential
	data, err := os.ReadFile(credentialPath(h, client))
	if err != nil || json.Unmarshal(data, &stored) != nil || stored.URL != gateURL {
		return ""
	}
	return stored.Token
}

func storeToken(h home.Home, client string, stored credential) error {
	data, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	if err := h.Create(); err != nil {
		return err
	}
	return atomicfile.Replace(credentialPath(h, client), bytes.NewReader(data), nil)
}

func checkURL(text string) error {
	parsed, err := url.Parse(text)
	switch {
	case err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "":
		return errors.New("the gate's URL must look like https://gate.example:4111")
	case parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "":
		return errors.New("the gate's URL cannot have a password or a query, which the agent could read; give the token separately")
	}
	return nil
}

// reach points cmd at the remote gate in its URL.
func reach(cmd *hook.Command, h home.Home) error {
	cmd.Token = cmp.Or(StoredToken(h, cmd.Client, cmd.URL), os.Getenv("AIRLOCK_TOKEN"))
	if err := checkURL(cmd.URL); err != nil {
		return err
	}
	if cmd.Token == "" {
		return fmt.Errorf("there is no token for %s; run `airlock connect %s --url %[1]s`, or set AIRLOCK_TOKEN", cmd.URL, cmd.Client)
	}
	remote, err := mobileapi.Remote(cmd.URL, "") // for its refusal to send a token in the clear
	if err == nil {
		cmd.Transport = remote.HTTP.Transport
	}
	return err
}
