package switchover

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// title names an object in a sentence.
func title(object *ir.SchemaObject) string {
	switch object.ID.Kind {
	case ir.DatabaseKind:
		return "the database"
	case ir.DefaultKind, ir.AttachmentKind, ir.IndexAttachmentKind:
		return fmt.Sprintf("the %s of %s", object.ID.Kind, object.ID.Name)
	case ir.SequenceKind:
		if object.Definition != "" {
			return "identity sequence " + object.ID.Name
		}
	default:
	}
	return string(object.ID.Kind) + " " + object.ID.Name
}

func (s Checker) describe(d ir.SchemaDifference) string {
	name, follower := title(d.Object()), s.Follower().Side
	switch {
	case d.Want == nil:
		return fmt.Sprintf("%s is only on the %s", name, follower)
	case d.Have == nil && len(d.Undecided) > 0:
		return fmt.Sprintf("%s is missing on the %s, whose version may not have it", name, follower)
	case d.Have == nil:
		return fmt.Sprintf("%s is missing on the %s", name, follower)
	case len(d.Changed) == 0:
		return fmt.Sprintf("%s has its %s printed otherwise on the %s, perhaps only because of its version", name, d.Undecided[0], follower)
	}
	details := make([]string, len(d.Changed))
	for i, property := range d.Changed {
		details[i] = describeChange(d, property)
	}
	return fmt.Sprintf("%s differs on the %s in its %s", name, follower, strings.Join(details, " and its "))
}

// describeChange gives the two values where they are short, and no secret.
func describeChange(d ir.SchemaDifference, property ir.Property) string {
	wanted, held := d.Want.Properties[property], d.Have.Properties[property]
	switch property {
	case ir.PropGrants:
		return fmt.Sprintf("%s (%s)", property, strings.Join(slices.Concat(describeGrants(d.Lacking, "lacks"), describeGrants(d.Surplus, "also has")), "; "))
	case ir.PropOwner:
		wanted, held = string(d.Want.Owner), string(d.Have.Owner)
	case ir.PropName:
		wanted, held = d.Want.ID.Name, d.Have.ID.Name
	case ir.PropValue, ir.PropPowers:
		wanted, held = strings.Join(d.Want.List(property), ", "), strings.Join(d.Have.List(property), ", ")
	case ir.PropType, ir.PropEncoding, ir.PropLocale, ir.PropConnectionLimit, ir.PropTablespace, ir.PropVersion:
	default:
		return string(property)
	}
	if d.Want.Has(ir.PropSecrets) || d.Have.Has(ir.PropSecrets) {
		return string(property)
	}
	shown := func(value string) string { return ir.Abridge(cmp.Or(strings.ReplaceAll(value, `"`, ""), "none")) }
	return fmt.Sprintf("%s (%s there, %s on the primary)", property, shown(held), shown(wanted))
}

// describeGrants gives one phrase for each role, as in "app lacks SELECT, INSERT".
func describeGrants(grants []ir.Grant, verb string) []string {
	var roles []ir.Name
	privileges := map[ir.Name][]string{}
	for _, grant := range grants {
		if privileges[grant.Grantee] == nil {
			roles = append(roles, grant.Grantee)
		}
		privilege := grant.Privilege
		if grant.Option {
			privilege = "the grant option for " + privilege
		}
		privileges[grant.Grantee] = append(privileges[grant.Grantee], privilege)
	}
	phrases := make([]string, len(roles))
	for i, role := range roles {
		name := map[ir.Name]ir.Name{ir.ObjectOwner: "the owner", ir.Everyone: "PUBLIC"}[role]
		phrases[i] = fmt.Sprintf("%s %s %s", cmp.Or(name, role), verb, strings.Join(privileges[role], ", "))
	}
	return phrases
}
