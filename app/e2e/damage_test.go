//go:build unix

package e2e

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const (
	pageSize = 4096
	damaged  = "the database is damaged"
)

func middleOf(data []byte) int { return len(data) / 2 / pageSize * pageSize }

func overwrite(data []byte, at int) []byte {
	data = bytes.Clone(data)
	copy(data[at:], bytes.Repeat([]byte("junk"), pageSize))
	return data
}

func TestAnUnusableDatabaseIsRefusedAndLeftAsItIs(t *testing.T) {
	w := newWorld(t)
	w.serve()
	for n := range 100 {
		contains(t, w.caller().call(t.Context(), overMCP, "echo", fmt.Sprintf(`{"text":"%d %s"}`, n, strings.Repeat("word ", 200))), overMCP.passed)
	}
	w.signal(syscall.SIGTERM)
	stopped := w.databaseFiles()
	w.serve()
	w.signal(syscall.SIGKILL)
	killed := w.databaseFiles()
	if len(killed.log) == 0 {
		t.Fatal("the kill left no write-ahead log")
	}

	middle := middleOf(stopped.main)
	for _, c := range []struct {
		name  string
		files databaseFiles
		want  string
	}{
		{"in the header", databaseFiles{overwrite(stopped.main, 0), nil}, damaged},
		{"in the middle", databaseFiles{overwrite(stopped.main, middle), nil}, damaged},
		{"in the middle, after a kill", databaseFiles{overwrite(killed.main, middle), killed.log}, damaged},
		{"cut in half", databaseFiles{stopped.main[:middle], nil}, damaged},
		{"cut within the header", databaseFiles{stopped.main[:50], nil}, damaged},
		{"cut within the last page", databaseFiles{stopped.main[:len(stopped.main)-pageSize/2], nil}, damaged},
		{"cut in half, after a kill", databaseFiles{killed.main[:middle], killed.log}, damaged},
		{"emptied, after a kill", databaseFiles{nil, killed.log}, damaged},
		{"newer", w.upgraded(stopped, true), "upgrade Airlock"},
		{"newer, after a kill", w.upgraded(killed, false), "upgrade Airlock"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := &world{t: t, home: w.home, project: w.project}
			w.restore(c.files)
			for _, command := range []string{"serve", "audit", "audit verify", "token create --admin", "mcp --agent coder"} {
				w.refused(c.want, strings.Fields(command)...)
				if now := w.databaseFiles(); now.String() != c.files.String() {
					t.Fatalf("airlock %s changed the files from %s to %s", command, c.files, now)
				}
			}
		})
	}

	w.restore(killed)
	w.serve()
	w.run("audit", "verify")
}

// A database this large is not looked over when it is opened.
func TestDamageInALargeDatabaseShowsWhenItIsRead(t *testing.T) {
	if !*long {
		t.Skip("needs -long")
	}
	w := newWorld(t)
	w.serve()
	agent, args := w.caller(), `{"text":"`+strings.Repeat("word ", 3000)+`"}`
	for range 2500 {
		contains(t, agent.call(t.Context(), overHook, "echo", args), overHook.passed)
	}
	w.signal(syscall.SIGTERM)
	whole := w.databaseFiles().main
	files := databaseFiles{main: overwrite(whole, middleOf(whole))}
	w.restore(files)
	w.refused(damaged, "audit", "verify")
	w.refused(damaged, "audit", "--tool", "up/none")
	if now := w.databaseFiles(); now.String() != files.String() {
		t.Errorf("the files changed from %s to %s", files, now)
	}
}

// databaseFiles are a database and its write-ahead log. SQLite's third file is an index that it makes anew.
type databaseFiles struct{ main, log []byte }

func (f databaseFiles) String() string {
	return fmt.Sprintf("%d and %d bytes, %.4x", len(f.main), len(f.log), sha256.Sum256(append(bytes.Clone(f.main), f.log...)))
}

func (w *world) databaseFiles() (files databaseFiles) {
	var err error
	files.main, err = os.ReadFile(w.home.Database())
	check(w.t, err)
	files.log, _ = os.ReadFile(w.home.Database() + "-wal") // a gate that stops removes it
	return files
}

func (w *world) restore(files databaseFiles) {
	old, err := filepath.Glob(w.home.Database() + "-*")
	check(w.t, err)
	for _, path := range old {
		check(w.t, os.Remove(path))
	}
	check(w.t, os.WriteFile(w.home.Database(), files.main, 0o600))
	if files.log != nil {
		check(w.t, os.WriteFile(w.home.Database()+"-wal", files.log, 0o600))
	}
}

// upgraded returns files as a later version would leave them.
func (w *world) upgraded(files databaseFiles, stopsCleanly bool) databaseFiles {
	w.restore(files)
	db, err := sql.Open("sqlite", w.home.Database())
	check(w.t, err)
	defer db.Close()
	_, err = db.Exec("CREATE TABLE later (x); PRAGMA user_version = 1000")
	if check(w.t, err); stopsCleanly {
		check(w.t, db.Close())
	}
	return w.databaseFiles()
}
