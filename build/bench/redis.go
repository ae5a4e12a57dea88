package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"time"

	"github.com/airlock/airlock/gateway"
	"github.com/airlock/airlock/gateway/store/redis"
)

const (
	redisDecisions = 1000
	// waiterVariable makes this program the process that waits, on the Redis that it names.
	waiterVariable = "AIRLOCK_BENCH_WAITER"
)

// benchRedis times a decision from before it is made in this process to when a
// waiter in another has it. Redis syncs every write, as the gate's promises need.
func benchRedis(ctx context.Context, b *bench) error {
	if _, err := exec.LookPath("redis-server"); err != nil {
		return fmt.Errorf("%w: %w", errSkipped, err)
	}
	ports, err := freePorts(1)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	server := exec.CommandContext(ctx, "redis-server", "--bind", "127.0.0.1", "--port", ports[0], "--dir", b.dir,
		"--save", "", "--appendonly", "yes", "--appendfsync", "always")
	if err := server.Start(); err != nil {
		return err
	}
	defer stop(server)
	address := "127.0.0.1:" + ports[0]
	if err := await(func() error { return dial(address) }); err != nil {
		return err
	}
	url := "redis://" + address
	return withRedisGate(ctx, url, func(gate *gateway.Gate) error { return b.timeDecisions(ctx, gate, url) })
}

func dial(address string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	return conn.Close()
}

func withRedisGate(ctx context.Context, url string, use func(*gateway.Gate) error) error {
	store, err := redis.Open(ctx, url)
	if err != nil {
		return err
	}
	defer store.Close()
	gate, err := gateway.New(ctx, gateway.Config{Store: store})
	if err != nil {
		return err
	}
	defer gate.Close()
	return use(gate)
}

func (b *bench) timeDecisions(ctx context.Context, gate *gateway.Gate, url string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	waiter := exec.CommandContext(ctx, self)
	waiter.Env, waiter.Stderr = append(os.Environ(), waiterVariable+"="+url), os.Stderr
	reports, _ := waiter.StdoutPipe()
	if err := waiter.Start(); err != nil {
		return err
	}
	defer stop(waiter)

	var toWaiter, toCommand []time.Duration
	for range redisDecisions {
		var id string
		if _, err := fmt.Fscanln(reports, &id); err != nil {
			return err
		}
		time.Sleep(time.Millisecond) // so that the waiter is waiting
		decided := time.Now()
		if _, err := gate.Decide(ctx, id, gateway.Decision{Approve: true, By: gateway.Approver{Name: "bench"}}); err != nil {
			return err
		}
		var woke, claimed int64
		if _, err := fmt.Fscanln(reports, &woke, &claimed); err != nil {
			return err
		}
		toWaiter, toCommand = append(toWaiter, time.Unix(0, woke).Sub(decided)), append(toCommand, time.Unix(0, claimed).Sub(decided))
	}
	b.time("Decision to a waiter through Redis: p50", percentile(toWaiter, 50), 0)
	b.time("Decision to a waiter through Redis: p99", percentile(toWaiter, 99), 10*time.Millisecond)
	b.time("Decision to that waiter's command: p99", percentile(toCommand, 99), 0)
	return nil
}

// waitOnRedis prints each request's id, and then when it woke and when it had the command.
func waitOnRedis(url string) error {
	ctx := context.Background()
	return withRedisGate(ctx, url, func(gate *gateway.Gate) error {
		for range redisDecisions {
			proposal, err := gate.Propose(ctx, gateway.Call{Agent: "bench", Tool: "issue_refund"})
			if err != nil {
				return err
			}
			fmt.Println(proposal.ID)
			if _, err := gate.Wait(ctx, "bench", proposal.ID); err != nil {
				return err
			}
			woke := time.Now()
			cmd, err := gate.Claim(ctx, "bench", proposal.ID)
			if err != nil {
				return err
			}
			fmt.Println(woke.UnixNano(), time.Now().UnixNano())
			cmd.Discard("it was only timed")
		}
		return nil
	})
}
