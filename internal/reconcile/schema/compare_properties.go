package schema

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// The versions from which the catalog holds something that a dump of an older server cannot.
const (
	parameterGrantsSince   ir.Major = 15
	unloggedSequencesSince ir.Major = 15
	// ownedPublicSince gave the schema public to the database's owner, and took CREATE on it from everyone.
	ownedPublicSince    ir.Major = 15
	standardLocaleSince ir.Major = 16
	maintainSince       ir.Major = 17
	// partitionedMethodsSince let a partitioned table have an access method.
	partitionedMethodsSince ir.Major = 17
)

func (c *Comparison) oldest() ir.Major { return min(c.want.Major, c.have.Major) }

// straddles reports whether only one of the two servers has this version or a later one.
func (c *Comparison) straddles(major ir.Major) bool {
	return (c.want.Major >= major) != (c.have.Major >= major)
}

func (c *Comparison) printers() printers {
	return printers{acrossVersions: c.want.Release != c.have.Release}
}

// comparedProperties gives the properties whose texts are not the same, in a fixed order.
func (c *Comparison) comparedProperties(want, have *ir.SchemaObject) []ir.Property {
	var properties []ir.Property
	for property, value := range want.Properties {
		if value != have.Properties[property] && !property.IsFact() {
			properties = append(properties, property)
		}
	}
	for property := range have.Properties {
		if !want.Has(property) && !property.IsFact() {
			properties = append(properties, property)
		}
	}
	if want.ID.Name != have.ID.Name && want.Origin != ir.Implied && want.ID.Kind != ir.IndexAttachmentKind {
		properties = append(properties, ir.PropName)
	}
	if want.Definition != have.Definition {
		properties = append(properties, ir.PropDefinition)
	}
	if want.Origin == ir.Inherited && have.Origin == ir.Inherited && want.Has(ir.FactLocal) != have.Has(ir.FactLocal) {
		properties = append(properties, ir.PropOwnDefinition)
	}
	if want.Owner != have.Owner {
		properties = append(properties, ir.PropOwner)
	}
	if c.ordersColumnsOtherwise(want, have) && !slices.ContainsFunc(want.Needs, c.passesOnColumnOrder) {
		properties = append(properties, ir.PropColumnOrder)
	}
	slices.Sort(properties)
	return properties
}

// compareProperty judges a property whose texts are not the same.
func (c *Comparison) compareProperty(property ir.Property, want, have *ir.SchemaObject) likeness {
	kind, a, b := want.ID.Kind, want.Properties[property], have.Properties[property]
	if kind == ir.RoleKind {
		return c.roles.compareRoleProperty(property, want, have)
	}
	if c.followsParentTable(property, want, have) {
		return same
	}
	switch property {
	case ir.PropDefinition:
		if kind == ir.StatisticsKind {
			return c.printers().compare(withSortedColumns(want.Definition), withSortedColumns(have.Definition))
		}
		return c.printers().compare(want.Definition, have.Definition)
	case ir.PropQuery, ir.PropSource, ir.PropDefault, ir.PropGeneration, ir.PropType:
		return c.printers().compare(a, b)
	case ir.PropColumns:
		return sameIf(slices.EqualFunc(want.List(property), have.List(property), sameColumn) || c.takesTypesFromCatalog(want, have))
	case ir.PropOptions:
		lacksToast := want.Has(ir.FactNoToast) || have.Has(ir.FactNoToast)
		return sameIf(lacksToast && slices.Equal(withoutToastOptions(want), withoutToastOptions(have)))
	case ir.PropTriggersOff:
		return sameIf(want.Has(property))
	case ir.PropVersion:
		// A restore installs the server's own version of an extension, which on an older server is an older one.
		return sameIf(kind == ir.ExtensionKind && (c.have.Major < c.want.Major || !isEarlierVersion(b, a)))
	case ir.PropOwner:
		return sameIf(!c.comparesOwners(want, have))
	case ir.PropComment:
		// An extension's comment comes from its control file, and only newer servers dump that of public.
		return sameIf(kind == ir.ExtensionKind && c.want.Major != c.have.Major || isPublicSchema(want) && c.oldest() < ownedPublicSince && isStandardComment(a, b))
	case ir.PropNotNullName, ir.PropNotNullMode, ir.PropNotNullComment:
		return c.compareNotNull(property, want, have)
	case ir.PropUnlogged:
		return sameIf(kind == ir.SequenceKind && c.oldest() < unloggedSequencesSince)
	case ir.PropAccessMethod:
		return sameIf(c.oldest() < partitionedMethodsSince && want.IsPartitioned() && a+b == `"heap"`)
	case ir.PropNoSet:
		return sameIf(!c.oldest().Has(ir.SetOption))
	case ir.PropReplicaIdentity:
		table, err := ir.ParseTableName(want.Whole().Spelling)
		return sameIf(err == nil && c.options.AnyIdentity[table])
	case ir.PropForeignOptions, ir.PropSecrets:
		return sameIf(want.Has(ir.FactHiddenOptions) || have.Has(ir.FactHiddenOptions))
	case ir.PropLocale:
		return c.compareLocales(a, b)
	default:
		return different
	}
}

// notNullNumber is what a server adds to a constraint's name that is taken. A restore takes the names in another order.
var notNullNumber = ir.LazyRegexp(`_not_null\d*"$`)

func (c *Comparison) compareNotNull(property ir.Property, want, have *ir.SchemaObject) likeness {
	hasName := c.oldest().Has(ir.NamedNotNull) || want.ID.Kind == ir.DomainKind && c.oldest().Has(ir.NamedDomainNotNull)
	if !hasName || want.Has(ir.FactInheritedNotNull) || have.Has(ir.FactInheritedNotNull) || !want.Has(ir.PropNotNull) {
		return same
	}
	if property != ir.PropNotNullName {
		return different
	}
	stem := func(object *ir.SchemaObject) string {
		return notNullNumber().ReplaceAllString(object.Properties[property], "_not_null")
	}
	return sameIf(!have.Has(ir.PropNotNull) || stem(want) == stem(have))
}

// takesTypesFromCatalog reports whether two views with one query read the server's own relations, whose types change with
// its version.
func (c *Comparison) takesTypesFromCatalog(want, have *ir.SchemaObject) bool {
	query := want.Properties[ir.PropQuery]
	return c.want.Major != c.have.Major && strings.Contains(query, `"pg_`) && c.printers().compare(query, have.Properties[ir.PropQuery]) != different
}

func withoutToastOptions(relation *ir.SchemaObject) []string {
	return slices.DeleteFunc(relation.List(ir.PropOptions), func(option string) bool { return strings.HasPrefix(option, "toast.") })
}

var versionPart = ir.LazyRegexp(`\d+`)

// isEarlierVersion compares the numbers in two versions of an extension.
func isEarlierVersion(a, b string) bool {
	byValue := func(x, y string) int { return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y)) }
	return a != "" && slices.CompareFunc(versionPart().FindAllString(a, -1), versionPart().FindAllString(b, -1), byValue) < 0
}

func sameColumn(a, b string) bool { return PlainName(a) == PlainName(b) }

func isStandardComment(a, b string) bool {
	return a == "standard public schema" || b == "standard public schema"
}

func isPublicSchema(object *ir.SchemaObject) bool {
	return object.ID == ir.SchemaID{Kind: ir.NamespaceKind, Name: string(ir.DefaultSchema)}
}

// followsParentTable reports whether an inherited part differs only as the parent table's does, which says it for both.
func (c *Comparison) followsParentTable(property ir.Property, want, have *ir.SchemaObject) bool {
	if want.Origin != ir.Inherited || have.Origin != ir.Inherited {
		return false
	}
	switch property {
	case ir.PropType, ir.PropDefinition, ir.PropNotValid:
		return true
	case ir.PropNotNull, ir.PropGeneration:
		return slices.ContainsFunc(want.Needs, func(source *ir.SchemaObject) bool {
			p := c.pairOf[source]
			return source.ID.Kind == ir.ColumnKind && source.Spelling == want.Spelling && p.have != nil &&
				source.Properties[property] == want.Properties[property] && p.have.Properties[property] == have.Properties[property]
		})
	default:
		return false
	}
}

func (c *Comparison) comparesOwners(want, have *ir.SchemaObject) bool {
	switch {
	case want.Origin == ir.Implied || want.ID.Kind == ir.ColumnKind || isSharedOwner(want.Owner) || isSharedOwner(have.Owner):
		return false
	case want.ID.Kind == ir.NamespaceKind && (isServiceRole(want.Owner) || isServiceRole(have.Owner)):
		// A service keeps the schema public, and those that an extension makes, for a role of its own.
		return c.roles.matters[want.Owner] && !c.roles.superusers[want.Owner]
	case want.ID.Kind == ir.SequenceKind:
		// A sequence that serves a column has its table's owner.
		return want.Definition == "" && (!want.Has(ir.PropOwnedBy) || want.Properties[ir.PropOwnedBy] != have.Properties[ir.PropOwnedBy])
	case want.ID.Kind == ir.DatabaseKind:
		return c.roles.matters[want.Owner] && !c.roles.superusers[want.Owner]
	case isPublicSchema(want) && c.oldest() < ownedPublicSince:
		return !c.publicIsAsMade(want, have) && (!c.roles.superusers[want.Owner] || c.roles.matters[want.Owner])
	}
	return true
}

// publicIsAsMade reports whether the newer of the two servers has the schema public with the owner that initdb gave it,
// which the older one has no like of.
func (c *Comparison) publicIsAsMade(want, have *ir.SchemaObject) bool {
	return c.straddles(ownedPublicSince) && (want.Owner == "pg_database_owner" || have.Owner == "pg_database_owner")
}

// compareLocales allows for the spellings of one locale. From PostgreSQL 16 a server rewrites an ICU locale's options.
func (c *Comparison) compareLocales(a, b string) likeness {
	plain := strings.NewReplacer("_", "", "-", "", "posix", "c")
	switch {
	case plain.Replace(strings.ToLower(a)) == plain.Replace(strings.ToLower(b)):
		return same
	case c.straddles(standardLocaleSince) && (strings.Contains(a+b, "@") || a == "" || b == ""):
		return undecided
	}
	return different
}

// ordersColumnsOtherwise compares the order of the columns that both tables have. A restore puts inherited columns first.
func (c *Comparison) ordersColumnsOtherwise(want, have *ir.SchemaObject) bool {
	if want.ID.Kind != ir.TableKind && want.ID.Kind != ir.ForeignTableKind {
		return false
	}
	inherits := want.Has(ir.PropInherits) || have.Has(ir.PropInherits)
	shared := func(table *ir.SchemaObject) []*pair {
		var columns []*pair
		for _, column := range table.PartsOf(ir.ColumnKind) {
			if p := c.pairOf[column]; p.want != nil && p.have != nil && (!inherits || p.want.Origin == ir.Declared && p.have.Origin == ir.Declared) {
				columns = append(columns, p)
			}
		}
		return columns
	}
	return !slices.Equal(shared(want), shared(have))
}

func (c *Comparison) passesOnColumnOrder(parent *ir.SchemaObject) bool {
	p := c.pairOf[parent]
	return p != nil && p.have != nil && parent.Definition != "" && c.ordersColumnsOtherwise(parent, p.have)
}
