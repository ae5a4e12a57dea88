package outline

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/airlock/airlock/gateway"
)

func TestVerdictsSkipMuchAndMissNone(t *testing.T) {
	ctx, store, random := t.Context(), gateway.NewMemoryStore(), rand.New(rand.NewPCG(1, 2))
	const rare = `the "rare" one`
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for round := range int64(5) {
		records := slices.Repeat([]gateway.Record{{Event: gateway.RecordAllowed, Agent: "usual"}}, 7000)
		for _, i := range []int{0, 1191, 1192, random.IntN(7000), random.IntN(7000)} { // 8192 is 7000 and 1192
			records[i].Agent, records[(i+3000)%7000].Event = rare, gateway.RecordBlocked
		}
		_, err := store.Commit(ctx, gateway.Change{Records: records})
		must(err)
		must(Update(ctx, store))
		if round == 3 {
			must(gateway.Trim(ctx, store, 9000))
		}
	}
	if items, _ := store.Items(ctx, Kind); len(items) != 3 {
		t.Errorf("%d chapters are kept", len(items))
	}
	for agent, event := range map[string]string{rare: gateway.RecordAllowed, "": gateway.RecordBlocked} {
		for _, before := range []int64{0, 21_001, 21_002, 20_000 + random.Int64N(9000)} {
			matches := func(entry gateway.Entry) bool {
				record, _ := entry.Record()
				return record.Event == event && (agent == "" || record.Agent == agent)
			}
			var got, want []int64
			read := 0
			for entry, err := range Verdicts(ctx, store, gateway.LogQuery{Before: before}, agent, []string{event}) {
				if read++; err == nil && matches(entry) {
					got = append(got, entry.Seq)
				}
			}
			for entry, err := range store.Log(ctx, gateway.LogQuery{Before: before, NewestFirst: true}) {
				must(err)
				if matches(entry) {
					want = append(want, entry.Seq)
				}
			}
			if len(want) == 0 || !slices.Equal(got, want) || read > 5000 {
				t.Errorf("%s %s before %d: read %d to find %v, want %v", agent, event, before, read, got, want)
			}
		}
	}
}
