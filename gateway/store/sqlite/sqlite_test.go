package sqlite

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/store/storetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openAt(t *testing.T, path string) *Store {
	store, err := Open(t.Context(), path)
	must(t, err)
	t.Cleanup(func() { store.Close() })
	return store
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "a #1 100%.db") }

func appendRecords(t *testing.T, store *Store, n int) {
	for i := range n {
		if _, err := store.Commit(t.Context(), gateway.Change{Records: []gateway.Record{{Event: "e", ID: fmt.Sprint(i)}}}); err != nil {
			t.Error(err)
		}
	}
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) func() gateway.Store {
		path := newPath(t)
		return func() gateway.Store { return openAt(t, path) }
	})
}

func TestWritersShareOneChain(t *testing.T) {
	path := newPath(t)
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() { appendRecords(t, openAt(t, path), 50) })
	}
	writers.Wait()
	if head, err := gateway.Verify(t.Context(), openAt(t, path)); err != nil || head.Seq != 200 {
		t.Errorf("%d entries: %v", head.Seq, err)
	}
}

func TestVerifyFindsTampering(t *testing.T) {
	for change, want := range map[string]string{
		`UPDATE audit SET body = replace(body, '"e"', '"x"') WHERE seq = 3`: "entry 3 was changed",
		`DELETE FROM audit WHERE seq = 2`:                                   "entry 2 is missing",
		`DELETE FROM audit WHERE seq = 5`:                                   "entry 5 is missing",
		`INSERT INTO audit SELECT 0, body, hash FROM audit WHERE seq = 1`:   "broken",
		`UPDATE audit SET seq = 9 WHERE seq = 2; UPDATE audit SET seq = 2 WHERE seq = 3; UPDATE audit SET seq = 3 WHERE seq = 9`: "entry 2 was changed",
	} {
		store := openAt(t, newPath(t))
		appendRecords(t, store, 5)
		must(t, store.script(change))
		appendRecords(t, store, 1)
		if _, err := gateway.Verify(t.Context(), store); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("after %s: %v", change, err)
		}
	}
}

func TestUnusableFileIsLeftAsItIs(t *testing.T) {
	for want, spoil := range map[string]func(*Store, string){
		"newer Airlock":     func(s *Store, _ string) { must(t, s.script("PRAGMA user_version=99")) },
		"another program's": func(s *Store, _ string) { must(t, s.script("PRAGMA application_id=7")) },
		"damaged": func(s *Store, path string) {
			s.Close()
			must(t, os.WriteFile(path, bytes.Repeat([]byte("junk"), 4096), 0o600))
		},
	} {
		path := newPath(t)
		store := openAt(t, path)
		spoil(store, path)
		store.Close()
		before, _ := os.ReadFile(path)
		if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Open = %v, want %q", err, want)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
			t.Errorf("%s: the file changed", want)
		}
	}
}

func TestEndedRequestsLeaveNoSecretInTheFiles(t *testing.T) {
	path := newPath(t)
	store := openAt(t, path)
	random := rand.New(rand.NewPCG(1, 2))
	requests := make([]gateway.Request, 150)
	for i := range requests {
		args := fmt.Appendf(nil, `{"password":"%s"}`, strings.Repeat("sesame", 1+random.IntN(1<<random.IntN(12))))
		requests[i] = gateway.Request{ID: fmt.Sprint(i), Status: gateway.Pending, Version: 1, Call: gateway.Call{Args: args}}
		_, err := store.Commit(t.Context(), gateway.Change{Request: &requests[i]})
		must(t, err)
	}
	filesHoldSecret := func() (found bool) {
		for _, suffix := range []string{"", "-wal"} {
			data, err := os.ReadFile(path + suffix)
			must(t, err)
			found = found || bytes.Contains(data, []byte("sesame"))
		}
		return found
	}
	if !filesHoldSecret() {
		t.Fatal("the pending arguments were not stored")
	}
	for _, i := range random.Perm(len(requests)) {
		req := requests[i]
		req.Status, req.Version = gateway.Denied, 2
		gateway.Redactor{}.Scrub(&req)
		_, err := store.Commit(t.Context(), gateway.Change{Request: &req})
		must(t, err)
	}
	for deadline := time.Now().Add(20 * time.Second); filesHoldSecret(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the files still hold a secret")
		}
	}
}
