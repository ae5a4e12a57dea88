package app

import (
	"context"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/app/witness"
	"github.com/airlock/airlock/gateway/store/redis/redistest"
)

var keepStores = flag.String("keep-stores", "", "the `folder` in which TestMakeStores keeps what it makes")

func TestStoresOfEachVersionOpen(t *testing.T) {
	scripts, _ := filepath.Glob("testdata/stores/*/open.txtar")
	if len(scripts) == 0 {
		t.Fatal("no stores are kept")
	}
	for _, script := range scripts {
		folder := filepath.Dir(script)
		t.Run(filepath.Base(folder), func(t *testing.T) { runOnEachStore(t, script, folder) })
	}
}

func TestMakeStores(t *testing.T) {
	folder := *keepStores
	if folder == "" {
		folder = t.TempDir()
	}
	runOnEachStore(t, "testdata/stores/make.txtar", folder)
}

// runOnEachStore runs a script for SQLite and for Redis, with $KEPT as that store's part of folder.
func runOnEachStore(t *testing.T, script, folder string) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		t.Fatal(err)
	}
	for _, kind := range []string{"sqlite", "redis"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			var store keptStore
			if kind == "redis" {
				store.redis = redistest.Start(t)
			}
			params := scriptParams("")
			params.Files = []string{script}
			params.Condition = func(name string) (bool, error) { return name == "keeping" && *keepStores != "", nil }
			if *keepStores != "" {
				params.WorkdirRoot = "/tmp/airlock" // the log names the home
			}
			setUp := params.Setup
			params.Setup = func(env *testscript.Env) error {
				env.Setenv("KEPT", filepath.Join(folder, kind))
				return setUp(env)
			}
			maps.Copy(params.Cmds, storeCommands)
			params.Cmds["configure"], params.Cmds["keep-store"], params.Cmds["load-store"] = store.configure, store.keep, store.load
			testscript.Run(t, params)
		})
	}
}

// A keptStore is the home's database, or else a Redis.
type keptStore struct{ redis *redistest.Server }

// configure FILE... makes the home's config of the files and this store.
func (s keptStore) configure(ts *testscript.TestScript, _ bool, files []string) {
	var config string
	if s.redis != nil {
		config = "store: {type: redis, url: '" + s.redis.URL + "'}\n"
	}
	for _, file := range files {
		config += ts.ReadFile(file)
	}
	ts.Check(homeOf(ts).Create())
	ts.Check(os.WriteFile(homeOf(ts).Config(), []byte(config), 0o600))
}

// keep-store FOLDER copies out the store and its head file. No gate may be running.
func (s keptStore) keep(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.MkdirAll(args[0], 0o755))
	copyFile(ts, headFile(ts), filepath.Join(args[0], "audit.head")) // which also folds in SQLite's -wal file
	if s.redis != nil {
		ts.Check(ts.Exec("redis-cli", "-u", s.redis.URL, "save"))
		copyFile(ts, s.redis.Snapshot(), filepath.Join(args[0], "dump.rdb"))
	} else {
		copyFile(ts, homeOf(ts).Database(), filepath.Join(args[0], "airlock.db"))
	}
}

// load-store FOLDER undoes keep-store.
func (s keptStore) load(ts *testscript.TestScript, _ bool, args []string) {
	if s.redis != nil {
		s.redis.Restore([]byte(ts.ReadFile(filepath.Join(args[0], "dump.rdb"))))
	} else {
		copyFile(ts, filepath.Join(args[0], "airlock.db"), homeOf(ts).Database())
	}
	copyFile(ts, filepath.Join(args[0], "audit.head"), headFile(ts))
}

func headFile(ts *testscript.TestScript) (path string) {
	ts.Check(server.WithLog(context.Background(), homeOf(ts), "", func(log witness.Witness) error {
		path = log.Path
		return nil
	}))
	return path
}

func copyFile(ts *testscript.TestScript, from, to string) {
	ts.Check(os.WriteFile(to, []byte(ts.ReadFile(from)), 0o600))
}
