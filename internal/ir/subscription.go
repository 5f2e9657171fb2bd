package ir

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// Option is a subscription's option. Its argument has the same name.
type Option string

// The options, which a configuration may leave alone.
const (
	Binary            Option = "binary"
	Streaming         Option = "streaming"
	SynchronousCommit Option = "synchronous_commit"
	TwoPhase          Option = "two_phase"
	DisableOnError    Option = "disable_on_error"
	Origin            Option = "origin"
	PasswordRequired  Option = "password_required"
	RunAsOwner        Option = "run_as_owner"
	Failover          Option = "failover"
)

// Setting is an option's value in its one canonical spelling.
type Setting string

// The values of every boolean option, and of some others.
const (
	On       Setting = "on"
	Off      Setting = "off"
	Parallel Setting = "parallel"
)

// OnOff is the setting for a boolean.
func OnOff(on bool) Setting {
	if on {
		return On
	}
	return Off
}

var optionRules = map[Option]struct {
	since  Major
	values []Setting
	// implied is how a server without the option behaves, where that is the same as one of its values.
	implied Setting
}{
	Binary:            {OldestMajor, []Setting{On, Off}, ""},
	Streaming:         {OldestMajor, []Setting{On, Off, Parallel}, ""},
	SynchronousCommit: {OldestMajor, []Setting{On, Off, "local", "remote_write", "remote_apply"}, ""},
	TwoPhase:          {15, []Setting{On, Off}, Off},
	DisableOnError:    {15, []Setting{On, Off}, Off},
	Origin:            {16, []Setting{"any", "none"}, "any"},
	PasswordRequired:  {16, []Setting{On, Off}, ""},
	RunAsOwner:        {16, []Setting{On, Off}, ""},
	Failover:          {17, []Setting{On, Off}, Off},
}

// More features of subscriptions and slots.
var (
	ParallelStreaming = Feature{Argument: string(Streaming), Value: string(Parallel), Since: 16}
	// AlterTwoPhase is changing two_phase once the subscription or slot exists.
	AlterTwoPhase = Feature{Argument: string(TwoPhase), Since: 18}
	// SubscriberRole lets members of pg_create_subscription do what used to take a superuser.
	SubscriberRole = Feature{Since: 16}
	// ErrorCounts is the view pg_stat_subscription_stats.
	ErrorCounts = Feature{Since: 15}
)

// Feature is the option as a feature of the server.
func (o Option) Feature() Feature { return Feature{Argument: string(o), Since: optionRules[o].since} }

// Implied is the value that the option has, in effect, on a server without it. It may be none.
func (o Option) Implied() Setting { return optionRules[o].implied }

// Parse reads a value in any letter case. The server stores synchronous_commit as it was written, booleans included.
func (o Option) Parse(text string) (Setting, error) {
	if values := optionRules[o].values; values[0] == On {
		switch strings.ToLower(text) {
		case "true", "yes", "1":
			return On, nil
		case "false", "no", "0":
			return Off, nil
		}
	}
	return ParseKeyword(text, optionRules[o].values...)
}

// Subscription is a subscription. In a desired one, a nil Connection, an empty Slot or Owner and an option that is
// missing are left alone. In a live one, a nil Connection is one that the role may not read.
type Subscription struct {
	Name         Name
	Connection   ConnInfo
	Publications Names
	Enabled      bool
	Slot         Name
	Owner        Name
	Comment      string
	Options      map[Option]Setting
}

// Features lists the version-dependent features that the subscription uses.
func (s *Subscription) Features() []Feature {
	var features []Feature
	for _, option := range SortedOptions(s.Options) {
		switch value := s.Options[option]; {
		case option == Streaming && value == Parallel:
			features = append(features, ParallelStreaming)
		case value != option.Implied() && option.Feature().Since > OldestMajor:
			features = append(features, option.Feature())
		}
	}
	return features
}

// On returns the subscription without the options that the server implies and would refuse to be told.
func (s *Subscription) On(major Major) *Subscription {
	known := *s
	known.Options = maps.Clone(s.Options)
	maps.DeleteFunc(known.Options, func(option Option, value Setting) bool {
		return !major.Has(option.Feature()) && value == option.Implied()
	})
	return &known
}

// SortedOptions returns the keys of options in order.
func SortedOptions[V any](options map[Option]V) []Option { return slices.Sorted(maps.Keys(options)) }

// Probation is how long a worker must live, where others have failed before it, to be taken for one that works.
const Probation = 2 * time.Second

// Status is one look at a subscription's workers.
type Status struct {
	// Worker is the apply worker's pid, or 0.
	Worker int
	// Position is the publisher's LSN that the worker has reached. It is empty until the publisher has sent something.
	Position    string
	SyncWorkers []int
	// Young holds those of the workers that started less than Probation ago.
	Young []int
	// Copied holds every subscribed table, and whether its first copy is done.
	Copied map[TableName]bool
	// The counts are -1 on a server that keeps none.
	ApplyErrors, SyncErrors int64
	// RestartAfter is how long the server waits to start a worker again.
	RestartAfter time.Duration
}

// Uncopied returns the tables whose first copy is not done, in order.
func (s Status) Uncopied() []TableName {
	return slices.DeleteFunc(SortedTables(s.Copied), func(table TableName) bool { return s.Copied[table] })
}

// Publisher is what a subscription's publisher says.
type Publisher struct {
	// Publications holds all of the database's.
	Publications Names
	// Tables holds the columns that the subscribed publications send, by the name that the subscriber must have.
	Tables map[TableName]Names
	// Covered holds the partitions in Tables whose root is there too. Some majors subscribe to them and some do not.
	Covered map[TableName]bool
	// Slot is nil if it does not exist.
	Slot *SlotStatus
}
