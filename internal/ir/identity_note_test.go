package ir

import "testing"

func TestIdentityNoteKeepsTheUsersComment(t *testing.T) {
	const note = "pgrepl: Terraform manages the replica identity: mode=nothing include_partitions=true"
	table := TableName{Schema: "public", Name: "t"}
	nothing := ReplicaIdentity{Table: table, Identity: Identity{Mode: IdentityNothing}, Partitions: true}
	byDefault := ReplicaIdentity{Table: table, Identity: Identity{Mode: IdentityDefault}}
	full := ReplicaIdentity{Table: table, Identity: Identity{Mode: IdentityFull}}
	for own, want := range map[string]string{"": note, "mine": "mine\n" + note, "two\nlines\n": "two\nlines\n\n" + note} {
		noted := nothing.WithNote(byDefault.WithNote(own))
		if noted != want {
			t.Errorf("%q with a note is %q, want %q", own, noted, want)
		}
		if got := full.WithNote(noted); got != own {
			t.Errorf("%q without its note is %q, want %q", noted, got, own)
		}
		if got, found := ParseIdentityNote(table, IdentityNothing, noted); !found || got != nothing {
			t.Errorf("%q declares %v, want %v", noted, got, nothing)
		}
		if _, found := ParseIdentityNote(table, IdentityDefault, noted); found {
			t.Errorf("%q counts for a table with another mode", noted)
		}
	}
}
