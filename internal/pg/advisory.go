package pg

import "hash/crc32"

// advisoryClass is the first key of every advisory lock that the provider takes: "pgrp" in ASCII.
const advisoryClass Arg = "1885827696"

// Changes to tables may run alongside each other, and so may changes to publications, but not one of each. A single shared
// or exclusive lock cannot express that. So a change to a table takes one of these stripes exclusively, and a change to a
// publication takes all of them in shared mode.
const stripes = 16

// LockAgainstPublications keeps a change to a table apart from every change to a publication, until the transaction ends.
func LockAgainstPublications(table string) Statement {
	return advisoryLock(crc32.ChecksumIEEE([]byte(table)) % stripes)
}

// LockAgainstTables keeps a change to a publication apart from every change to a table, until the transaction ends.
func LockAgainstTables() Statement {
	return Statement{
		SQL:      "SELECT pg_advisory_xact_lock_shared($1::int, stripe) FROM generate_series(0, $2::int) stripe",
		Args:     []Arg{advisoryClass, Int(stripes - 1)},
		advisory: true,
	}
}

// LockName serializes the transactions that lock the same name.
func LockName(name string) Statement {
	return advisoryLock(stripes + crc32.ChecksumIEEE([]byte(name))>>2)
}

func advisoryLock(key uint32) Statement {
	return Statement{SQL: "SELECT pg_advisory_xact_lock($1::int, $2::int)", Args: []Arg{advisoryClass, Int(int(key))}, advisory: true}
}
