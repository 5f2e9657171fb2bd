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
	// Strong holds each role that has a special attribute or is one of a service's groups, and each direct or indirect
	// member of such a role or of a predefined one.
	Strong Names
	// LoneSuperusers have no members, so nobody loses a right when one of them gives an object away.
	LoneSuperusers Names
	// SharedOwners holds the roles whose names start with SharedOwnerPrefix.
	SharedOwners Names
	// OnlyASCII is set where the lists lack all other names, because the database might fail to convert one.
	OnlyASCII bool
}

// IsPredefinedRole reports whether the role is one of PostgreSQL's own, such as pg_read_all_data.
func IsPredefinedRole(role Name) bool { return strings.HasPrefix(string(role), "pg_") }

// IsStrong reports whether membership in the role may give more than rights on ordinary objects.
func (s RoleStrengths) IsStrong(role Name) bool {
	return s.Strong.Has(role) || IsPredefinedRole(role) || s.OnlyASCII && !IsASCII(role)
}

// NewSharedOwner names a role for the two to share. It is never one that exists, which might have other members.
func (s RoleStrengths) NewSharedOwner(owner, role Name) Name {
	for attempt := 0; ; attempt++ {
		checksum := crc32.ChecksumIEEE(fmt.Appendf(nil, "%q %q %d", owner, role, attempt))
		if name := Name(fmt.Sprintf("%s%08x", SharedOwnerPrefix, checksum)); !s.SharedOwners.Has(name) {
			return name
		}
	}
}
