package acceptance

// fitTypesSQL creates the types that both sides of a pair have. The publisher's mood then gets one more label.
const fitTypesSQL = `
CREATE TYPE size AS ENUM ('s', 'medium'); CREATE TYPE sizes AS ENUM ('xl', 's', 'medium');
CREATE DOMAIN whole AS int; CREATE DOMAIN positive AS int CHECK (VALUE > 0); CREATE DOMAIN required AS int NOT NULL;
CREATE DOMAIN code AS varchar(5); CREATE DOMAIN short_code AS code; CREATE DOMAIN seven AS int DEFAULT 7; CREATE DOMAIN document AS json;
CREATE TYPE mood AS ENUM ('sad', 'ok')`

// fitType is a column type with the extreme values that it allows.
type fitType struct {
	name   string
	values []string
}

const fitLongText = "it is a text, and it goes on for longer than any name or any length that one of the other types has"

var (
	fitInts  = []string{"2147483647", "-2147483648", "0"}
	fitTexts = []string{fitLongText, "", `\ {`}
	fitJSON  = []string{`{"a": 1, "a": 2}`, `"\u0000"`, `["` + fitLongText + `"]`}
)

// fitFamilies holds together the types that people put in place of each other.
var fitFamilies = [][]fitType{
	{
		{"smallint", []string{"32767", "-32768"}}, {"int", fitInts}, {"bigint", []string{"9223372036854775807", "-9223372036854775808"}},
		{"numeric(4)", []string{"9999", "-9999"}}, {"numeric(10)", []string{"9999999999", "-9999999999"}},
		{"numeric(5,2)", []string{"999.99", "-999.99", "0.01"}}, {"numeric(12,2)", []string{"9999999999.99", "-9999999999.99", "0.01"}},
		{"numeric(22,3)", []string{"-9999999999999999999.999", "0.001"}},
		{"numeric", []string{"1e80", "0.1234567890123456789012", "Infinity"}},
		{"real", []string{"-3.4028235e+38", "-1.17549435e-38", "-1.00000075e-36", "NaN"}},
		{"float8", []string{"-1.7976931348623157e+308", "0.1234567890123456", "NaN"}},
		{"whole", fitInts}, {"positive", []string{"1", "2147483647"}}, {"required", fitInts},
	},
	{
		{"text", fitTexts}, {"varchar", fitTexts}, {"varchar(5)", []string{"ééééé", `\ {`}}, {"varchar(12)", []string{"twelve chars", `\ {`}},
		{"varchar(40)", []string{fitLongText[:40], `\ {`}}, {"char(5)", []string{"fives", `\ {`}}, {"short_code", []string{"fives", `\ {`}},
		{"name", []string{fitLongText[:63], `\ {`}}, {"uuid", []string{"ffffffff-ffff-ffff-ffff-ffffffffffff"}}, {"bool", []string{"t", "f"}},
	},
	{{"size", []string{"s", "medium"}}, {"sizes", []string{"xl", "s", "medium"}}, {"mood", []string{"sad", "ok", "glad"}}, {"text", fitTexts}},
	{
		{"date", []string{"9999-12-31", "0001-01-01", "infinity"}},
		{"timestamp", []string{"2024-02-29 23:59:58.123456"}}, {"timestamp(0)", []string{"2024-02-29 23:59:58"}},
		{"timestamptz", []string{"2024-02-29 23:59:58.123456+05"}}, {"timestamptz(3)", []string{"2024-02-29 23:59:58.123+05"}},
	},
	{{"json", fitJSON}, {"jsonb", []string{`{"a": 1}`, `["` + fitLongText + `"]`}}, {"document", fitJSON}, {"text", fitTexts}},
	{
		{"int[]", []string{"{2147483647,-2147483648,NULL,2147483647,-2147483648}", "{}"}},
		{"bigint[]", []string{"{9223372036854775807,-9223372036854775808,NULL}"}},
		{"whole[]", []string{"{2147483647,-2147483648,NULL,2147483647,-2147483648}"}},
		{"text[]", []string{`{"` + fitLongText + `"}`}}, {"varchar(5)[]", []string{"{fives,fives,fives,fives,fives,fives,fives,fives,fives,fives,fives}"}},
		{"mood[]", []string{"{sad,ok,glad,sad,ok,glad,sad,ok,glad,sad,ok,glad,sad,ok,glad,sad,ok,glad}"}},
	},
}
