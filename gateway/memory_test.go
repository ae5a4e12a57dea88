package gateway_test

import (
	"testing"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/store/storetest"
)

func TestMemoryStore(t *testing.T) {
	storetest.Run(t, func(*testing.T) gateway.Store { return gateway.NewMemoryStore() })
}
