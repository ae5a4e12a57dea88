package gateway_test

import (
	"testing"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/store/storetest"
)

func TestMemoryStore(t *testing.T) {
	storetest.Run(t, func(*testing.T) func() gateway.Store {
		store := gateway.NewMemoryStore()
		return func() gateway.Store { return store }
	})
}
