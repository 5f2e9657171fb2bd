package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

// requireStopped relies on a server's directory being removed only after its process has ended.
func requireStopped(t *testing.T, s *stage) {
	t.Helper()
	if len(s.servers) == 0 {
		t.Fatal("no server was started")
	}
	for _, server := range s.servers {
		if _, err := os.Stat(server.SocketDir()); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the server on port %d is still there: %v", server.Port, err)
		}
	}
}

func TestMainPathDemo(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	pgtest.Long(t)
	var out strings.Builder
	s := &stage{out: &out}
	err := s.play(t.Context())
	switch {
	case len(s.servers) > 0 && s.servers[0].Major() < 15:
		if err == nil || !strings.Contains(err.Error(), "need PostgreSQL 15") {
			t.Errorf("want an error that names 15, got %v", err)
		}
	case err != nil:
		t.Errorf("%v\n%s", err, &out)
	default:
		for _, want := range []string{"South Farm | eu\n", `~ row_filters`, "The apply was refused", "/pricing | 3", "| 3 | direct", `comparison = "equal"`, "is not the primary", "/pricing | 5", "7 destroyed"} {
			if !strings.Contains(out.String(), want) {
				t.Errorf("the output lacks %q:\n%s", want, &out)
			}
		}
	}
	requireStopped(t, s)
}

// interrupter cancels when the first apply is announced.
type interrupter context.CancelFunc

func (cancel interrupter) Write(text []byte) (int, error) {
	if strings.Contains(string(text), apply) {
		cancel()
	}
	return len(text), nil
}

func TestInterruptLeavesNothingRunning(t *testing.T) {
	pgtest.SkipInUnitSuite(t)
	pgtest.VersionIndependent(t)
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := &stage{out: interrupter(cancel)}
	if err := s.play(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("want an interruption, got %v", err)
	}
	requireStopped(t, s)
}
