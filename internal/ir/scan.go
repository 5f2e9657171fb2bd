package ir

// Scan says how a comparison hashes the rows of a table on one server.
type Scan struct {
	Table       TableName
	Partitioned bool
	// Filters holds row filters. A row is hashed if it passes any of them, or if there is none.
	Filters []Expression
	// Key holds the key's columns, and Others the rest. Key is empty if the table has no key.
	Key, Others []Rendering
	// Buckets is how many groups the rows are spread over, by the hash of their key.
	Buckets int
	// Portable asks for a slower hash, which does not depend on the server's encoding or byte order.
	Portable bool
	// ShowsKeys returns each key's values along with its digest, in Group.Key.
	ShowsKeys bool
	// SampleTypes holds the built-in type of each column of Key, if only the rows with some sampled keys are hashed.
	SampleTypes []string
	// Sample numbers those keys among the samples of one transaction.
	Sample int
}

// Digest sums up a group of rows: those of a bucket, or those with one key. The zero value is no rows.
type Digest struct {
	Rows int64
	// Values is a hash of the rows' values, which is equal on any server that holds the same rows.
	Values string
	// Versions is a hash of the rows' physical locations. It differs between two snapshots of one server if a row was
	// written in between, even with the same values. The Versions of several groups combine by exclusive or.
	Versions int64
}

// SameValues reports whether both groups hold the same rows.
func (d Digest) SameValues(other Digest) bool {
	return d.Rows == other.Rows && d.Values == other.Values
}

// SameVersions reports whether no row was written between two snapshots of one server.
func (d Digest) SameVersions(other Digest) bool {
	return d.Rows == other.Rows && d.Versions == other.Versions
}

// Group is the Digest of one bucket or of one key.
type Group struct {
	// ID is the number of a bucket, or the hash of a key.
	ID int64
	Digest
	// Key holds the values of Scan.Key, where ShowsKeys asks for them.
	Key []string
}

// Hashing holds what decides whether two servers give a text the same hash.
type Hashing struct {
	Encoding string
	// Probe is the hash of a fixed text.
	Probe int64
}

// ScanAccess is a table's size, and whether the current role may read all of it.
type ScanAccess struct {
	// Bytes includes the values that are stored out of line, and Pages counts only the pages of the rows themselves.
	Bytes, Pages                      int64
	UsesSchema, Selects, RowsFiltered bool
}
