// Command longhistory copies the newest ended request in a stopped gate's database
// many times, for the benchmarks. Making a million through the gate takes too long.
package main

import (
	"context"
	"database/sql"
	"errors"
	"log"
	"os"

	_ "modernc.org/sqlite"
)

const copies = `
PRAGMA synchronous = OFF;
CREATE TEMP TABLE copies AS
	WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < CAST(? AS INTEGER))
	SELECT printf('%032x', i) AS copy FROM n;
CREATE TEMP TABLE newest AS
	SELECT * FROM history JOIN requests USING (id) WHERE data IS NOT NULL ORDER BY resolved_at DESC LIMIT 1;
INSERT INTO requests SELECT copy, version, replace(data, id, copy) FROM copies, newest;
INSERT INTO history SELECT resolved_at, copy, agent, status, search FROM copies, newest`

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: longhistory DATABASE COUNT")
	}
	db, err := sql.Open("sqlite", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	_, err = db.ExecContext(context.Background(), copies, os.Args[2])
	if err := errors.Join(err, db.Close()); err != nil {
		log.Fatal(err)
	}
}
