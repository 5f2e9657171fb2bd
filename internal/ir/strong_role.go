package ir

import (
	"fmt"
	"hash/crc32"
	"strings"
)

// SharedOwnerPrefix starts the name of a role that a remedy creates to own objects for two other roles.
const SharedOwnerPrefix = "pgrepl_owner_"

// RoleStrengths tells which roles a remedy must not grant.
type RoleStrengths struct {
	// Strong holds each role that has an attribute such as CREATEROLE or is a managed service's privileged role, and each
	// direct or indirect member of such a role or of a predefined role.
	Strong Names
	// LoneSuperusers are the superusers without members. Nobody loses a right when an object of theirs gets another owner.
	LoneSuperusers Names
	// SharedOwners holds the roles whose names start with SharedOwnerPrefix.
	SharedOwners Names
	// OnlyASCII is set if the lists hold only ASCII names, because the database might fail to convert any other.
	OnlyASCII bool
}

// IsPredefinedRole reports whether the role is one of PostgreSQL's own, such as pg_read_all_data.
func IsPredefinedRole(role Name) bool { return strings.HasPrefix(string(role), "pg_") }

// IsStrong reports whether membership in the role may give more than rights on ordinary objects.
func (s RoleStrengths) IsStrong(role Name) bool {
	return s.Strong.Has(role) || IsPredefinedRole(role) || s.OnlyASCII && !IsASCII(role)
}

// NewSharedOwner names a new role of which both owner and role can become members. It never names an existing role, which
// might have other members.
func (s RoleStrengths) NewSharedOwner(owner, role Name) Name {
	for attempt := 0; ; attempt++ {
		checksum := crc32.ChecksumIEEE(fmt.Appendf(nil, "%q %q %d", owner, role, attempt))
		if name := Name(fmt.Sprintf("%s%08x", SharedOwnerPrefix, checksum)); !s.SharedOwners.Has(name) {
			return name
		}
	}
}
