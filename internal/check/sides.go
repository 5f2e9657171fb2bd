package check

import (
	"fmt"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// Sides is how messages name a stream's two servers and its arguments. A switchover keeps calling each server by its
// part in the forward stream, so its reverse stream flows from "the subscriber" to "the publisher".
type Sides struct {
	// Sender and Receiver are the servers that the stream's rows come from and go to.
	Sender, Receiver ir.Side
	// ConnInfo and Password are the arguments that hold the stream's connection string and password.
	ConnInfo, Password string
}

// The two directions of a stream.
var (
	Forward = Sides{Sender: ir.PublisherSide, Receiver: ir.SubscriberSide, ConnInfo: "conninfo", Password: "password_wo"}
	Reverse = Sides{Sender: ir.SubscriberSide, Receiver: ir.PublisherSide, ConnInfo: "reverse_conninfo", Password: "reverse_password_wo"}
)

// Sprintf is fmt.Sprintf for a format that may also hold {sender} and {receiver}. The values are left as they are.
func (s Sides) Sprintf(format string, values ...any) string {
	format = strings.ReplaceAll(format, "{sender}", string(s.Sender))
	format = strings.ReplaceAll(format, "{receiver}", string(s.Receiver))
	return fmt.Sprintf(format, values...)
}

// AskAdministrator introduces SQL that is to run on a side. The side is empty where the resource has one server.
func AskAdministrator(side ir.Side) string {
	if side == "" {
		return "Have an administrator run:"
	}
	return fmt.Sprintf("Have an administrator run on the %s:", side)
}
