package gateway_test

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/airlock/airlock/gateway"
)

const day = 24 * time.Hour

// daily returns the ages of one record a day, from oldest to newest days ago.
func daily(oldest, newest int) (ages []int) {
	for age := oldest; age >= newest; age-- {
		ages = append(ages, age)
	}
	return ages
}

func logOfAges(t *testing.T, ages []int) gateway.Store {
	store := gateway.NewMemoryStore()
	for _, age := range ages {
		record := gateway.Record{Time: time.Now().Add(-time.Duration(age)*day - time.Minute), Event: "e"}
		_, err := store.Commit(t.Context(), gateway.Change{Records: []gateway.Record{record}})
		wantError(t, err, nil)
	}
	return store
}

func TestWhatExpiresAfter32Days(t *testing.T) {
	for name, test := range map[string]struct {
		ages        []int
		least, most int64
	}{
		"a steady log":                     {daily(50, 0), 19, 19},
		"nothing old enough":               {daily(31, 0), 0, 0},
		"a recent record dated long ago":   {slices.Concat(daily(50, 10), []int{9000}, daily(9, 0)), 19, 19},
		"an old record dated far ahead":    {slices.Concat([]int{-9000}, daily(50, 40), []int{-9000}, daily(39, 0)), 21, 21},
		"the newest record dated ahead":    {append(daily(50, 0), -9000), 19, 19},
		"a clock that jumped a year":       {daily(365+31, 365), 1, 31 - 16},
		"a jump, and a young log":          {daily(365+10, 365), 0, 0},
		"a clock that went back two years": {daily(50-730, -730), 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				through, err := gateway.Expired(t.Context(), logOfAges(t, test.ages), 32*day)
				if err != nil || through < test.least || through > test.most {
					t.Errorf("Expired = %d, %v", through, err)
				}
			})
		})
	}
}

func TestIdleLogExpiresOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, began := logOfAges(t, []int{0, 0, 0}), time.Now()
		for range 100 * 24 {
			through, err := gateway.Expired(t.Context(), store, 8*day)
			wantError(t, err, nil)
			wantError(t, gateway.Trim(t.Context(), store, through), nil)
			start, _ := gateway.LogStart(t.Context(), store)
			if age := time.Since(began); age < 8*day && start.Seq > 0 || age > 9*day && start.Seq < 3 {
				t.Fatalf("after %s the log starts at %d", age, start.Seq)
			}
			time.Sleep(time.Hour)
		}
		start, _ := gateway.LogStart(t.Context(), store)
		if last, err := gateway.Verify(t.Context(), store); err != nil || last.Seq-start.Seq > 40 {
			t.Errorf("the log has %d entries: %v", last.Seq-start.Seq, err)
		}
	})
}
