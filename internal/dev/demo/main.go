// Demo replicates between two disposable servers with examples/replication, and shows what happens.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := (&stage{out: os.Stdout}).play(ctx)
	if ctx.Err() != nil {
		err = errors.New("interrupted; the servers are stopped and removed")
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "\ndemo:", err)
		os.Exit(1)
	}
}
