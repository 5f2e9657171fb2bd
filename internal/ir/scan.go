package ir

// Scan says how one server hashes its side of a table.
type Scan struct {
	Table       TableName
	Partitioned bool
	// Filters choose the rows that pass any of them. Without one, every row counts.
	Filters []Expression
	// Key is empty for a table whose rows are known only by their values.
	Key, Others []Rendering
	// Buckets is how many groups the rows are spread over, by the hash of their key.
	Buckets int
	// Portable asks for a slower hash, which does not depend on the server's encoding or byte order.
	Portable bool
	// ShowsKeys has the digest of a key carry the key's values.
	ShowsKeys bool
}

// Digest sums up a group of rows: those of a bucket, or those with one key. The zero value is no rows.
type Digest struct {
	Rows int64
	// Values is the same wherever the rows hold the same.
	Values string
	// Versions differs between two snapshots of one server if a row was written in between, even with the same values.
	// That of several groups is the exclusive or of theirs.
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

// Group is a Digest with what it is of.
type Group struct {
	// ID is the number of a bucket, or the hash of a key.
	ID int64
	Digest
	// Key holds the values of Scan.Key, where ShowsKeys asks for them.
	Key []string
}

// Hashing is what decides whether two servers give a text the same hash.
type Hashing struct {
	Encoding string
	// Probe is the hash of a fixed text.
	Probe int64
}

// ScanAccess is what the current role would meet in reading a table.
type ScanAccess struct {
	Bytes                             int64
	UsesSchema, Selects, RowsFiltered bool
}
