// Command terraform-provider-postgresql manages PostgreSQL logical replication.
package main

import (
	"flag"
	"log"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"terraform-provider-postgresql/internal/provider"
	"terraform-provider-postgresql/internal/version"
)

func main() {
	attach := flag.Bool("debug", false, "wait for Terraform to attach, for use under a debugger")
	flag.Parse()
	silenceUnwantedLogs()
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}

	served := provider.New(version.Current)
	go stopOnSignal(served)
	var options []tf6server.ServeOpt
	if *attach {
		options = append(options, tf6server.WithManagedDebug())
	}
	err := tf6server.Serve("terraform.local/pgrepl/postgresql", served.Server, options...)
	// Terraform does not wait for an action that it interrupts. This does, so that the cancel reaches the server.
	served.Close()
	runtime.KeepAlive(ballast)
	if err != nil {
		log.Fatal(err)
	}
}

// stopOnSignal treats SIGTERM and SIGHUP as Terraform treats SIGINT. A cancelled job or a closed terminal sends them to the
// whole process group, and they would end the provider in the middle of a switchover's pause.
func stopOnSignal(served *provider.Provider) {
	// Once Terraform is gone, a line of the log would raise SIGPIPE.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(stop, syscall.SIGHUP)
	}
	<-stop
	served.Interrupt()
	// If Terraform is still there, it takes the last answers and ends the provider before this.
	const forLastAnswers = 3 * time.Second
	time.Sleep(forLastAnswers)
	os.Exit(1)
}

// silenceUnwantedLogs saves much of a plan's time: by default the plugin libraries write everything at TRACE, for
// Terraform to parse and throw away.
func silenceUnwantedLogs() {
	wanted := func(entry string) bool { return strings.HasPrefix(entry, "TF_LOG") && !strings.HasSuffix(entry, "=") }
	if slices.ContainsFunc(os.Environ(), wanted) {
		return
	}
	for _, variable := range []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_PROVIDER_POSTGRESQL"} {
		_ = os.Setenv(variable, "off") // At worst the logs stay on.
	}
}

// ballast trades memory for time. The framework makes much garbage over a heap of a few megabytes, and the collector
// runs whenever the heap has doubled. These bytes count towards that but are never touched, so they are not resident.
// Unlike a memory limit, this does not make the collector thrash once a large database fills the heap.
var ballast = make([]byte, 32<<20)

// paceCollector lets a small heap double between collections, as is usual, and a large one grow by less. The room stays in
// proportion to the heap, so the collector's work stays linear. It runs again after each collection.
func paceCollector() {
	const largeHeap, usualPercent, largePercent = 64 << 20, 100, 25
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if live[0].Value.Uint64() > uint64(len(ballast))+largeHeap {
		debug.SetGCPercent(largePercent)
	} else {
		debug.SetGCPercent(usualPercent)
	}
	runtime.AddCleanup(new(*byte), func(struct{}) { paceCollector() }, struct{}{})
}
