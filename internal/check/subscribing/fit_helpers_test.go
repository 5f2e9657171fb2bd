package subscribing

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// fitCase is the table t on both sides of a subscription.
type fitCase struct {
	name                  string
	publisher, subscriber *ir.Shape
	// given changes the defaults: PostgreSQL 18, every row and operation published, and the first copy done.
	given []linkOption
	// want holds a part of each finding's problem. It is empty if every row fits.
	want []string
	// remedy is a part of the first finding's remedy.
	remedy string
}

func runFitCases(t *testing.T, cases []fitCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			findings := c.findings()
			var problems []string
			for _, finding := range findings {
				problems = append(problems, finding.Problem)
				if finding.Code != check.SubscriberSchemaMismatch {
					t.Errorf("got the code %s", finding.Code)
				}
			}
			if !slices.EqualFunc(problems, c.want, strings.Contains) {
				t.Fatalf("got the problems %q, want %q", problems, c.want)
			}
			if c.remedy != "" && !strings.Contains(fmt.Sprint(findings[0].Remedy), c.remedy) {
				t.Errorf("got the remedy %v, want %q", findings[0].Remedy, c.remedy)
			}
		})
	}
}

func (c fitCase) findings() []check.Finding {
	name := c.publisher.Name
	sent := slices.DeleteFunc(c.publisher.Columns(), func(column ir.Name) bool {
		return c.publisher.Fields[column].Generation != ir.NotGenerated
	})
	source := &ir.Source{Shape: c.publisher, Actions: ir.AllActions, Lists: map[ir.Name]ir.Names{"p": sent}}
	link := ir.Link{
		Subscription: &ir.Subscription{Name: "s", Options: map[ir.Option]ir.Setting{}},
		Subscriber:   ir.Server{Major: 18},
		Publisher:    &ir.Publisher{Sent: ir.Sent{Sources: map[ir.TableName]*ir.Source{name: source}}},
		Copied:       map[ir.TableName]bool{name: true},
	}
	for _, option := range c.given {
		option(&link, source)
	}
	link.Publisher.Tables = map[ir.TableName]ir.Names{name: ir.NewNames(slices.Concat(slices.Collect(maps.Values(source.Lists))...)...)}
	return TablesFit(check.NewChecker(check.Policy{}, &ir.Facts{Server: link.Subscriber, Tables: ir.NewTables(nil)}), link, map[ir.TableName]*ir.Shape{name: c.subscriber})
}

type linkOption func(*ir.Link, *ir.Source)

func given(options ...linkOption) []linkOption { return options }

func problems(parts ...string) []string { return parts }

func publishes(actions ir.Actions) linkOption {
	return func(_ *ir.Link, source *ir.Source) { source.Actions = actions }
}

func columnList(publication ir.Name, columns ...ir.Name) linkOption {
	return func(_ *ir.Link, source *ir.Source) {
		source.Lists[publication] = ir.NewNames(columns...)
		source.Listed = true
	}
}

func rowFilterOn(column ir.Name) linkOption {
	return func(_ *ir.Link, source *ir.Source) { source.Filtered = ir.Names{column} }
}

func subscriberMajor(major ir.Major) linkOption {
	return func(link *ir.Link, _ *ir.Source) { link.Subscriber.Major = major }
}

func notYetCopied(link *ir.Link, source *ir.Source) { link.Copied[source.Name] = false }

func binaryFormat(link *ir.Link, _ *ir.Source) { link.Subscription.Options[ir.Binary] = ir.On }

// tableOption is one clause of a table's definition.
type tableOption func(*ir.Shape)

// keyless makes a table t with the column id int4 NOT NULL.
func keyless(options ...tableOption) *ir.Shape {
	shape := &ir.Shape{
		Table: &ir.Table{
			Name: ir.TableName{Schema: "public", Name: "t"}, Kind: ir.KindTable, Persistence: ir.Permanent,
			Identity: ir.Identity{Mode: ir.IdentityDefault},
		},
		Fields: map[ir.Name]ir.Field{},
	}
	column("id", builtIn("int4"), notNull)(shape)
	for _, option := range options {
		option(shape)
	}
	return shape
}

// keyed is keyless with the primary key (id).
func keyed(options ...tableOption) *ir.Shape {
	return keyless(append([]tableOption{primaryKey("id")}, options...)...)
}

func column(name ir.Name, valueType ir.ValueType, options ...func(*ir.Field)) tableOption {
	field := ir.Field{Name: name, Type: valueType, Spelling: ir.TypeName(valueType.Base)}
	for _, option := range options {
		option(&field)
	}
	return func(shape *ir.Shape) { shape.Fields[name] = field }
}

func notNull(field *ir.Field)    { field.NotNull = true }
func hasDefault(field *ir.Field) { field.Defaulted = true }
func stored(field *ir.Field)     { field.Generation = ir.Stored }
func virtual(field *ir.Field)    { field.Generation = ir.Virtual }

func primaryKey(columns ...ir.Name) tableOption {
	return func(shape *ir.Shape) {
		uniqueIndex("pkey", columns...)(shape)
		shape.Indexes[len(shape.Indexes)-1].Primary = true
	}
}

func uniqueIndex(name ir.Name, columns ...ir.Name) tableOption {
	key := ir.NewNames(columns...)
	return func(shape *ir.Shape) {
		shape.Indexes = append(shape.Indexes, ir.Index{Name: name, Unique: true, Immediate: true, Valid: true, Key: key})
		shape.Constraints = append(shape.Constraints, ir.Constraint{Name: name, Kind: ir.UniqueKey, Columns: key})
	}
}

func constraint(c ir.Constraint) tableOption {
	return func(shape *ir.Shape) { shape.Constraints = append(shape.Constraints, c) }
}

func checkOn(columns ...ir.Name) tableOption {
	return constraint(ir.Constraint{Name: "limits", Kind: ir.CheckConstraint, Columns: ir.NewNames(columns...)})
}

func identity(mode ir.IdentityMode, index ir.Name) tableOption {
	return func(shape *ir.Shape) { shape.Identity = ir.Identity{Mode: mode, Index: index} }
}

func relationKind(kind ir.Kind) tableOption { return func(shape *ir.Shape) { shape.Kind = kind } }

func replicaTrigger(shape *ir.Shape) { shape.HasReplicaTrigger = true }

func partitionBy(strategy ir.Strategy, key ir.Name) tableOption {
	return func(shape *ir.Shape) {
		shape.Kind = ir.KindPartitioned
		shape.PartitionKey = ir.PartitionKey{Strategy: strategy, Columns: []ir.Name{key}, Ordered: !shape.Fields[key].Type.Textual}
	}
}

// partition adds t_1, then t_2 and so on, with the columns, indexes and constraints that the parent has so far.
func partition(bound ir.Bound, options ...tableOption) tableOption {
	return func(parent *ir.Shape) {
		shape := keyless()
		shape.Name.Name = ir.Name(fmt.Sprintf("%s_%d", parent.Name.Name, len(parent.Partitions)+1))
		shape.Parent, shape.PartitionOf, shape.Bound = parent.Name, parent, bound
		shape.Fields, shape.Indexes = maps.Clone(parent.Fields), slices.Clone(parent.Indexes)
		for _, inherited := range parent.Constraints {
			inherited.Inherited = true
			shape.Constraints = append(shape.Constraints, inherited)
		}
		parent.Partitions = append(parent.Partitions, shape)
		for _, option := range options {
			option(shape)
		}
	}
}

// partitionOf makes the table a partition of a table that is not published.
func partitionOf(strategy ir.Strategy, key ir.Name, bound ir.Bound) tableOption {
	return func(shape *ir.Shape) {
		root := keyless(partitionBy(strategy, key))
		root.Name.Name = "root"
		root.Partitions = []*ir.Shape{shape}
		shape.Parent, shape.PartitionOf, shape.Bound = root.Name, root, bound
	}
}

var defaultBound = ir.Bound{Text: "DEFAULT", Default: true}

func valuesIn(values ...string) ir.Bound {
	return ir.Bound{Text: "FOR VALUES IN (" + strings.Join(values, ", ") + ")", In: values}
}

func valuesFrom(from, to string) ir.Bound {
	return ir.Bound{Text: fmt.Sprintf("FOR VALUES FROM (%s) TO (%s)", from, to), From: []string{from}, To: []string{to}}
}

func hashed(modulus, remainder int) ir.Bound {
	return ir.Bound{Text: fmt.Sprintf("FOR VALUES WITH (modulus %d, remainder %d)", modulus, remainder), Modulus: modulus, Remainder: remainder}
}

var (
	integer = builtIn("int4")
	text    = builtIn("text")
)

// builtIn reads a type such as int4, varchar(10), numeric(5,2) or text[], and encodes its modifier as the server does.
func builtIn(spelling string) ir.ValueType {
	spelling, isArray := strings.CutSuffix(spelling, "[]")
	base, arguments, hasModifier := strings.Cut(spelling, "(")
	var size, scale int
	_, _ = fmt.Sscanf(arguments, "%d,%d", &size, &scale) // Most types have fewer than two arguments.
	modifier := size
	switch {
	case !hasModifier:
		modifier = -1
	case base == "numeric":
		modifier = (size<<16 | scale&0x7ff) + 4
	case base == "varchar" || base == "bpchar":
		modifier = size + 4
	case base == "interval":
		modifier = 0x7fff<<16 | size
	}
	return ir.ValueType{
		Base: base, BuiltIn: true, Modifier: modifier, Array: isArray,
		Textual: slices.Contains([]string{"text", "varchar", "bpchar", "name"}, base), Comparable: base != "json",
	}
}

func enum(labels ...string) ir.ValueType {
	return ir.ValueType{Base: "public.mood", Modifier: -1, Enum: true, Labels: labels, Comparable: true}
}
