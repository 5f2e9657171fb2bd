package subscribing

import (
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

// typeCase is a column's type on each side, and a part of the problem, or "" if every value fits.
type typeCase struct{ publisher, subscriber, want string }

func runTypeCases(t *testing.T, cases []typeCase, options ...linkOption) {
	t.Helper()
	var fitCases []fitCase
	for _, c := range cases {
		pair := fitCase{name: c.publisher + " into " + c.subscriber, publisher: holding(builtIn(c.publisher)), subscriber: holding(builtIn(c.subscriber)), given: options}
		if c.want != "" {
			pair.want = problems(c.want)
		}
		fitCases = append(fitCases, pair)
	}
	runFitCases(t, fitCases)
}

// holding makes a keyed table with the column v.
func holding(valueType ir.ValueType, options ...tableOption) *ir.Shape {
	return keyed(append(options, column("v", valueType))...)
}

func TestFitOfNumbers(t *testing.T) {
	runTypeCases(t, []typeCase{
		{"int2", "int4", ""},
		{"int4", "int8", ""},
		{"int4", "int2", "a larger value is refused"},
		{"int8", "int4", "a larger value is refused"},
		{"int8", "numeric", ""},
		{"int4", "numeric(10,0)", ""},
		{"int4", "numeric(9,0)", "a larger value is refused"},
		{"int4", "numeric(11,2)", "a larger value is refused"},
		{"int4", "numeric(12,-2)", "silently rounded"},
		{"numeric(9,0)", "int4", ""},
		{"numeric(3,-2)", "int4", ""},
		{"numeric(10,0)", "int4", "a larger value is refused"},
		{"numeric(5,2)", "int8", "decimal places is refused"},
		{"numeric", "int8", "a fraction or a larger value is refused"},
		{"numeric(5,2)", "numeric", ""},
		{"numeric(5,2)", "numeric(7,3)", ""},
		{"numeric(5,2)", "numeric(5,3)", "a larger value is refused"},
		{"numeric(5,2)", "numeric(5,1)", "silently rounded"},
		{"numeric", "numeric(30,10)", "silently rounded"},
		{"int2", "float4", ""},
		{"int4", "float4", "silently rounded"},
		{"int4", "float8", ""},
		{"int8", "float8", "silently rounded"},
		{"numeric(15,2)", "float8", ""},
		{"numeric(18,2)", "float8", "silently rounded"},
		{"float4", "float8", ""},
		{"float8", "float4", "silently rounded"},
		{"float8", "numeric", ""},
		{"float4", "int8", "a fraction or a larger value is refused"},
	})
}

func TestFitOfOtherTypes(t *testing.T) {
	runTypeCases(t, []typeCase{
		{"varchar(10)", "text", ""},
		{"varchar(10)", "varchar(11)", ""},
		{"varchar(10)", "varchar(9)", "a longer value is refused"},
		{"text", "varchar", ""},
		{"text", "bpchar(100)", "a longer value is refused"},
		{"varchar(20)", "name", ""},
		{"text", "name", "silently cut"},
		{"int4", "varchar(11)", ""},
		{"int4", "varchar(10)", "a longer value is refused"},
		{"numeric(5,2)", "varchar(7)", ""},
		{"numeric(5,2)", "varchar(6)", "a longer value is refused"},
		{"numeric(3,0)", "varchar(4)", ""},
		{"bit(8)", "varchar(7)", "a longer value is refused"},
		{"uuid", "bpchar(36)", ""},
		{"uuid", "bpchar(32)", "a longer value is refused"},
		{"text", "uuid", "cannot read is refused"},
		{"bool", "int4", "cannot read is refused"},

		{"date", "timestamp(0)", ""},
		{"timestamp", "date", "the time is silently dropped"},
		{"timestamp", "timestamptz", ""},
		{"timestamptz", "timestamp", "the time zone is silently dropped"},
		{"timestamp", "timestamp(6)", ""},
		{"timestamp", "timestamp(3)", "silently rounded"},
		{"time(0)", "time(3)", ""},
		{"timetz", "time", "the time zone is silently dropped"},
		{"interval(3)", "interval", ""},
		{"interval", "interval(3)", "silently rounded"},

		{"jsonb", "json", ""},
		{"json", "jsonb", "duplicate keys are silently dropped"},
		{"cidr", "inet", ""},
		{"inet", "cidr", "cannot read is refused"},
		{"int4range", "int8range", ""},
		{"int8range", "int4range", "refused"},
		{"bit(4)", "varbit(4)", ""},
		{"bit(4)", "bit(8)", "another length than 8 is refused"},
		{"varbit(8)", "varbit(4)", "a longer value is refused"},

		{"int4[]", "int8[]", ""},
		{"int8[]", "int4[]", "a larger value is refused"},
		{"varchar(10)[]", "varchar(9)[]", "a longer value is refused"},
		{"int4[]", "text", ""},
		{"int4[]", "varchar(100)", "a longer value is refused"},
		{"int4", "int4[]", "cannot read is refused"},
		{"int4[]", "int4", "cannot read is refused"},
	})
}

func TestFitOfBinaryFormats(t *testing.T) {
	const refused = "binary = true needs matching types"
	runTypeCases(t, []typeCase{
		{"int4", "int4", ""},
		{"int4", "int8", refused},
		{"int4", "text", refused},
		{"json", "jsonb", refused},
		{"varchar(10)", "text", ""},
		{"text", "varchar(10)", "a longer value is refused"},
		{"timestamp", "timestamptz", ""},
		{"cidr", "inet", ""},
		{"bit(4)", "varbit", ""},
		{"text[]", "text[]", ""},
		{"varchar[]", "text[]", refused},
	}, binaryFormat)
}

func TestFitOfEnumsAndConstrainedColumns(t *testing.T) {
	wide, narrow := builtIn("int8"), holding(integer)
	isPositive := constraint(ir.Constraint{Name: "positive", Kind: ir.CheckConstraint, Columns: ir.Names{"v"}, Open: true})
	composite := func(name string) ir.ValueType { return ir.ValueType{Base: name, Modifier: -1, Comparable: true} }
	runFitCases(t, []fitCase{
		{name: "more labels in another order", publisher: holding(enum("sad", "glad")), subscriber: holding(enum("glad", "calm", "sad"))},
		{
			name: "a label is missing", publisher: holding(enum("sad", "glad")), subscriber: holding(enum("sad")),
			want: problems("lacks the label glad"), remedy: "ALTER TYPE public.mood ADD VALUE IF NOT EXISTS 'glad';",
		},
		{name: "an enum into its longest label", publisher: holding(enum("sad", "glad")), subscriber: holding(builtIn("varchar(4)"))},
		{name: "an enum into less", publisher: holding(enum("sad", "glad")), subscriber: holding(builtIn("varchar(3)")), want: problems("a longer value is refused")},
		{name: "text into an enum", publisher: holding(text), subscriber: holding(enum("sad")), want: problems("cannot read is refused")},
		{name: "composite types cannot be told", publisher: holding(composite("public.a")), subscriber: holding(composite("public.b"))},

		{name: "a CHECK may keep values narrow", publisher: holding(wide, checkOn("v")), subscriber: narrow},
		{name: "a filter may keep values narrow", publisher: holding(wide), subscriber: narrow, given: given(rowFilterOn("v"))},
		{
			name: "v > 0 does not", publisher: holding(wide, isPositive), subscriber: narrow,
			want: problems("a larger value is refused"), remedy: `ALTER "v" TYPE int8 USING "v"::text::int8;`,
		},
		{name: "a narrower column that is not sent", publisher: holding(wide), subscriber: narrow, given: given(columnList("p", "id"))},
	})
}
