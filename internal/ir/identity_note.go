package ir

import (
	"fmt"
	"slices"
	"strings"
)

// IdentityNotePrefix starts the line by which an identity resource tells policies to leave its table alone. The line stands
// in the comment on the table's row type, which the table's owner may write, and which goes when the table does.
// The line is a stored format.
const IdentityNotePrefix = "pgrepl: Terraform manages the replica identity: "

// PolicyMayOverride reports whether a policy would replace the mode by FULL, unless a resource declares it.
func (m IdentityMode) PolicyMayOverride() bool { return m == IdentityDefault || m == IdentityNothing }

func (r ReplicaIdentity) note() string {
	return fmt.Sprintf("%smode=%s include_partitions=%t", IdentityNotePrefix, r.Identity.Mode, r.Partitions)
}

// WithNote returns the comment with the identity's note in place of any other. An identity that no policy would override
// needs no note.
func (r ReplicaIdentity) WithNote(comment string) string {
	comment = WithoutIdentityNote(comment)
	switch {
	case !r.Identity.Mode.PolicyMayOverride():
		return comment
	case comment == "":
		return r.note()
	}
	return comment + "\n" + r.note()
}

// WithoutIdentityNote returns the user's own part of the comment.
func WithoutIdentityNote(comment string) string {
	isNote := func(line string) bool { return strings.HasPrefix(line, IdentityNotePrefix) }
	return strings.Join(slices.DeleteFunc(strings.Split(comment, "\n"), isNote), "\n")
}

// ParseIdentityNote returns the identity that the comment on the table's row type declares, if it holds a note of the mode.
func ParseIdentityNote(table TableName, mode IdentityMode, comment string) (ReplicaIdentity, bool) {
	for _, partitions := range []bool{true, false} {
		identity := ReplicaIdentity{Table: table, Identity: Identity{Mode: mode}, Partitions: partitions}
		if mode.PolicyMayOverride() && slices.Contains(strings.Split(comment, "\n"), identity.note()) {
			return identity, true
		}
	}
	return ReplicaIdentity{}, false
}
