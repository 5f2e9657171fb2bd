package sqlgen_test

import (
	"testing"

	"terraform-provider-postgresql/internal/sqlgen"
)

func TestIsFiller(t *testing.T) {
	for expression, want := range map[string]bool{
		`COALESCE('a,b'::"text")`:               true,
		`COALESCE(1.5::numeric(4,1))`:           true,
		`COALESCE("f"(), 1)`:                    false,
		`COALESCE(1) + COALESCE(2)`:             false,
		`'COALESCE(1)'::"text"`:                 false,
		`"nextval"('"public"."s"'::"regclass")`: false,
	} {
		if got := sqlgen.IsFiller(expression); got != want {
			t.Errorf("IsFiller(%s) = %t", expression, got)
		}
	}
}

func TestWithinBound(t *testing.T) {
	const partitioning = `PARTITION BY RANGE ("k")`
	for bound, want := range map[string]string{
		`FOR VALUES FROM (1) TO (5)`:               `("k") >= (1) AND ("k") < (5)`,
		`FOR VALUES FROM (MINVALUE) TO (5)`:        `("k") < (5)`,
		`FOR VALUES IN ('to', 'null')`:             `("k") IN ('to', 'null')`,
		`FOR VALUES IN (1, NULL)`:                  `("k") IN (1, NULL) OR ("k") IS NULL`,
		`FOR VALUES WITH (modulus 2, remainder 1)`: "",
		`DEFAULT`: "",
	} {
		if got := sqlgen.WithinBound(partitioning, `ALTER TABLE "from" ATTACH PARTITION "in" `+bound); got != want {
			t.Errorf("%s: got %s, want %s", bound, got, want)
		}
	}
}
