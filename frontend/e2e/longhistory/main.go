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
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < CAST(? AS INTEGER)),
	newest AS MATERIALIZED (SELECT * FROM requests WHERE data IS NOT NULL ORDER BY resolved_at DESC LIMIT 1)
INSERT INTO requests (id, version, agent, status, resolved_at, search, data)
SELECT printf('%032x', i), version, agent, status, resolved_at, search, replace(data, id, printf('%032x', i))
FROM n CROSS JOIN newest`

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
