// Command terraform-provider-postgresql manages PostgreSQL logical replication.
package main

import (
	"flag"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"terraform-provider-postgresql/internal/provider"
	"terraform-provider-postgresql/internal/version"
)

func main() {
	attach := flag.Bool("debug", false, "wait for Terraform to attach, for use under a debugger")
	flag.Parse()
	silenceUnwantedLogs()

	served := provider.New(version.Current)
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
