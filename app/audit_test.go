package app

import (
	"context"
	"database/sql"
	"maps"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/airlock/airlock/app/home"
	"github.com/airlock/airlock/app/server"
	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/store/redis/redistest"
)

func TestAuditScripts(t *testing.T) {
	params := scriptParams("testdata/audit")
	maps.Copy(params.Cmds, map[string]func(*testscript.TestScript, bool, []string){
		"sql":         runSQL,
		"remake-log":  remakeLog,
		"forge-trim":  forgeTrim,
		"log-of-days": logOfDays,
		"start-redis": func(ts *testscript.TestScript, _ bool, _ []string) { ts.Setenv("REDIS_URL", redistest.Start(t).URL) },
	})
	testscript.Run(t, params)
}

func homeOf(ts *testscript.TestScript) home.Home { return home.Home{Dir: ts.Getenv("AIRLOCK_HOME")} }

// sql STATEMENTS edits the home's database behind Airlock's back.
func runSQL(ts *testscript.TestScript, _ bool, args []string) {
	db, err := sql.Open("sqlite", homeOf(ts).Database()+"?_pragma=busy_timeout=60000")
	ts.Check(err)
	defer db.Close()
	_, err = db.Exec(args[0])
	ts.Check(err)
}

func withStore(ts *testscript.TestScript, use func(context.Context, gateway.Store) error) {
	store, err := server.OpenStore(context.Background(), homeOf(ts), "")
	ts.Check(err)
	defer store.Close()
	ts.Check(use(context.Background(), store))
}

func appendRecords(ts *testscript.TestScript, records []gateway.Record) {
	withStore(ts, func(ctx context.Context, store gateway.Store) error {
		_, err := store.Commit(ctx, gateway.Change{Records: records})
		return err
	})
}

// remake-log changes the first record, and makes a sound chain of them all again.
func remakeLog(ts *testscript.TestScript, _ bool, _ []string) {
	var records []gateway.Record
	withStore(ts, func(ctx context.Context, store gateway.Store) error {
		for entry, err := range store.Log(ctx, gateway.LogQuery{}) {
			ts.Check(err)
			record, err := entry.Record()
			ts.Check(err)
			records = append(records, record)
		}
		return nil
	})
	records[0].Reason = "nothing happened"
	runSQL(ts, false, []string{"DELETE FROM audit"})
	appendRecords(ts, records)
}

// forge-trim NUMBER trims the log as a gate would.
func forgeTrim(ts *testscript.TestScript, _ bool, args []string) {
	through, err := strconv.ParseInt(args[0], 10, 64)
	ts.Check(err)
	withStore(ts, func(ctx context.Context, store gateway.Store) error { return gateway.Trim(ctx, store, through) })
}

// log-of-days N logs a call for each of the last N days, and half a day more.
func logOfDays(ts *testscript.TestScript, _ bool, args []string) {
	days, err := strconv.Atoi(args[0])
	ts.Check(err)
	var records []gateway.Record
	for ; days > 0; days-- {
		at := time.Now().UTC().Add(-time.Duration(24*days+12) * time.Hour)
		records = append(records, gateway.Record{Time: at, Event: gateway.RecordBlocked, Agent: "coder", Tool: "day" + strconv.Itoa(days)})
	}
	appendRecords(ts, records)
}

func TestSpan(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"7d": 168 * time.Hour, "1.5d": 36 * time.Hour, "1d2h30m": 26*time.Hour + 30*time.Minute, "15m": 15 * time.Minute,
		"": 0, "d": 0, "7": 0, "0": 0, "-1d": 0, "-2h": 0, "1h2d": 0, "7days": 0, "2d-1h": 0, "999999d": 0,
	} {
		var got span
		if err := got.Set(text); time.Duration(got) != want || (err == nil) != (want > 0) {
			t.Errorf("%q = %s, %v", text, &got, err)
		}
	}
}
