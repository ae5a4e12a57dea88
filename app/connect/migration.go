package connect

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/airlock/airlock/app/atomicfile"
	"github.com/airlock/airlock/app/config"
	"github.com/airlock/airlock/app/home"
)

// A ledger is what is needed to put a client's servers back. It holds their
// secrets, so it lies in Airlock's home.
type ledger struct {
	ConfigPath string
	Servers    map[string]movedServer
	// OwnRelay is the client's entry for the gate, if it had one before.
	OwnRelay string
	// Original is a backup that undoes every move, while the client's file has the digest Written.
	Original, Written string
}

type movedServer struct {
	Text     string
	Agent    string
	Provider provider
	// Secrets are lines of secrets.env, by name.
	Secrets map[string]string
}

// A migration moves servers between a client's file and the gate's config. It
// changes nothing on disk until it is saved.
type migration struct {
	MCPClient
	home   home.Home
	ledger ledger

	file, fileWas []byte
	gate, gateWas gateConfig
	// summary stands in for a diff of the client's file, which is full of secrets.
	summary []string
	notes   []string
}

func (m MCPClient) begin(h home.Home) (*migration, error) {
	x := &migration{MCPClient: m, home: h, ledger: ledger{Servers: map[string]movedServer{}}}
	data, err := readIfThere(x.ledgerPath())
	if err == nil && data != nil {
		if err = json.Unmarshal(data, &x.ledger); err != nil {
			err = fmt.Errorf("%s is damaged; the backups beside it have the servers as they were", x.ledgerPath())
		}
	}
	if err == nil {
		x.fileWas, err = readIfThere(m.path)
	}
	x.file = x.fileWas
	return x, err
}

func (x *migration) ledgerPath() string { return filepath.Join(x.home.Dir, "moved", x.ID+".json") }

func (x *migration) servers() (map[string]entry, error) {
	servers, err := x.format.list(x.file)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", x.path, err)
	}
	return servers, nil
}

// reads reports whether text says the same as an entry.
func (x *migration) reads(name, text string, e entry) bool {
	alone, _ := x.format.put(nil, name, text)
	servers, err := x.format.list(alone)
	return err == nil && reflect.DeepEqual(servers[name], e)
}

func (x *migration) readGate() error {
	text, err := readIfThere(x.ledger.ConfigPath)
	secrets, secretsErr := readIfThere(x.home.Secrets())
	x.gate = gateConfig{string(text), string(secrets)}
	x.gateWas = x.gate
	return cmp.Or(err, secretsErr)
}

func (x *migration) note(format string, args ...any) {
	x.notes = append(x.notes, fmt.Sprintf(format, args...))
}

func digestOf(file []byte) string { return fmt.Sprintf("%x", sha256.Sum256(file)) }

// backUp keeps a copy in the home, where the policy guards it.
func (x *migration) backUp(name string, data []byte) (string, error) {
	path := filepath.Join(filepath.Dir(x.ledgerPath()), fmt.Sprintf("%s.%.12s.bak", name, digestOf(data)))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, atomicfile.Replace(path, bytes.NewReader(data), nil)
}

func (x *migration) backUpAll() (backup string, err error) {
	if _, err := x.backUp(filepath.Base(x.ledger.ConfigPath), []byte(x.gateWas.yaml)); err != nil {
		return "", err
	}
	return x.backUp(x.ID+"-"+filepath.Base(x.path), x.fileWas)
}

func (x *migration) saveLedger() error {
	if len(x.ledger.Servers) == 0 {
		if err := os.Remove(x.ledgerPath()); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	data, err := json.Marshal(x.ledger, json.Deterministic(true), jsontext.Multiline(true))
	if err != nil {
		return err
	}
	return atomicfile.Replace(x.ledgerPath(), bytes.NewReader(data), nil)
}

func (x *migration) saveFile() error { return swap(x.path, x.fileWas, x.file) }

func (x *migration) saveConfig() error {
	return swap(x.ledger.ConfigPath, []byte(x.gateWas.yaml), []byte(x.gate.yaml))
}

func (x *migration) saveSecrets() error {
	if err := swap(x.home.Secrets(), []byte(x.gateWas.secrets), []byte(x.gate.secrets)); err != nil || x.gate.secrets == x.gateWas.secrets {
		return err
	}
	return os.Chmod(x.home.Secrets(), 0o600)
}

// check loads the config as the gate would.
func (x *migration) check() (*config.Config, error) {
	scratch, err := os.MkdirTemp(x.home.Dir, ".check-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	trial := home.Home{Dir: scratch}
	if err := errors.Join(os.WriteFile(trial.Config(), []byte(x.gate.yaml), 0o600), os.WriteFile(trial.Secrets(), []byte(x.gate.secrets), 0o600)); err != nil {
		return nil, err
	}
	loaded, err := config.Load("", trial)
	if mistake, ok := errors.AsType[*config.Mistake](err); ok {
		err = fmt.Errorf("no MCP server was moved, since %s would not load: %s", x.ledger.ConfigPath, strings.ReplaceAll(mistake.Message, scratch, x.home.Dir))
	}
	return loaded, err
}

func (x *migration) change(backup string) Change {
	change := Change{Path: x.path, Backup: backup, Notes: x.notes}
	if !bytes.Equal(x.file, x.fileWas) {
		change.Diff = "MCP servers in " + x.path + "\n" + strings.Join(x.summary, "\n") + "\n\n"
		change.Notes = append(change.Notes, "Restart "+x.Name+".")
	}
	path := x.ledger.ConfigPath
	// Without context, since the lines around may have secrets of the user's own.
	diff, _ := udiff.ToUnified(path, path, x.gateWas.yaml, udiff.Lines(x.gateWas.yaml, x.gate.yaml), 0)
	change.Diff += strings.ReplaceAll(diff, "\r\n", "\n")
	return change
}

func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
