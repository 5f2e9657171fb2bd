package ir

import "slices"

// Server is what the catalog says of the server, the database and the current role.
type Server struct {
	Major     Major
	Database  Name
	Role      Name
	Superuser bool
	Service   Service
	// Admin is set for a member of one of the AdminRoles who is not a superuser.
	Admin bool
	// PrivilegedRole is supautils.privileged_role. For a role that inherits from it, which sets PublishesAsSuperuser, the
	// server runs CREATE PUBLICATION, and ALTER PUBLICATION with ADD, SET or DROP, as a superuser.
	PrivilegedRole       Name
	PublishesAsSuperuser bool
	// CanCreate is the CREATE privilege on the database.
	CanCreate bool
	// WALLevel is the one in effect, which on a standby follows the primary's.
	WALLevel string
	// ReadOnly is set on a standby, and where the role's transactions are read-only by default, unless a switchover has made them so.
	ReadOnly bool
	Standby  bool

	Strengths RoleStrengths
}

// CanDecode reports whether the server's wal_level allows a logical slot.
func (s Server) CanDecode() bool {
	return s.WALLevel == "logical" || s.WALLevel == "replica" && s.Major.Has(DecodingOnDemand) && !s.Standby
}

// LockTable is the server's shared lock table, which every session of every database draws on.
type LockTable struct {
	// PerTransaction is max_locks_per_transaction. The table is sized for that many for each of Processes.
	PerTransaction, Processes int
	InUse                     int
	// Fixed is set where it cannot grow past that size.
	Fixed bool
}

// Role is what the current role can do with another.
type Role struct {
	// Inherited means that the current role has its privileges; Assumable, that it may hand an object to it.
	Inherited, Assumable bool
	CanCreate            bool
	// Superuser is also true for a member of one of the AdminRoles.
	Superuser bool
}

// SkipsMissingPublication has a consumer skip what is written while its publication is missing, where before it stopped.
var SkipsMissingPublication = Feature{Since: 18}

// Consumer is a pgoutput slot of the database that is not lost, or the physical slot of a standby that has a logical one.
type Consumer struct {
	Slot        Name
	Active      bool
	Application string
	Address     string
	// Streams is nil unless the slot is seen streaming, which takes pg_read_all_stats.
	Streams Names
	// Connector is set if what streams is seen not to be a subscription.
	Connector bool
	// Standby marks a physical slot. The primary cannot see which database the standby's own slot reads.
	Standby bool
}

// MayRead reports whether the consumer reads the publication, or cannot be shown not to.
func (c Consumer) MayRead(publication Name) bool {
	return c.Streams == nil || c.Streams.Has(publication)
}

// IsSeenStreaming reports whether Streams is known.
func (c Consumer) IsSeenStreaming() bool { return c.Streams != nil }

// Readers returns the consumers that may read all of the publications.
func Readers(consumers []Consumer, publications ...Name) []Consumer {
	var readers []Consumer
	for _, consumer := range consumers {
		if !slices.ContainsFunc(publications, func(name Name) bool { return !consumer.MayRead(name) }) {
			readers = append(readers, consumer)
		}
	}
	return readers
}

// ServerError is a statement's refusal.
type ServerError struct {
	State   string
	Message string
}

func (e ServerError) String() string { return e.Message + " (SQLSTATE " + e.State + ")" }

// FilterVerdict is what the server makes of a filter that it does not hold yet.
type FilterVerdict struct {
	// Error is set when it cannot be parsed against the table.
	Error *ServerError
	// MissingColumn marks an Error about a column that the table lacks.
	MissingColumn bool
	// Refused lists the functions in it that are not built in and immutable.
	Refused Names
	// UserObjects are those that the DDL would find for it, or that would cure the Error.
	UserObjects []UserObject
}
