package sqlscan

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestQualifiedObjects(t *testing.T) {
	for expression, want := range map[ir.Expression]string{
		`t.a > 0 AND s.t.b IN (1) AND db.s.t.c = 'x' AND (t.a).b IS NULL`: `[]`,
		`f(1.5) AND CAST(t.a AS text) = 's.f()'`:                          `[]`,
		`S . /* */ "F" (1)`:                                               `[{function s F}]`,
		`db.s.f()`:                                                        `[{function s f}]`,
		`U&"\0073".U&"f"()`:                                               `[{function \0073 f}]`,
		`U&"pg_catalog" UESCAPE 'l' .f()`:                                 `[{function U&pg_catalog f}]`,
		`a OPERATOR(s.<=>) b COLLATE s.c`:                                 `[{operator s <=>} {collation s c}]`,
		`a::s.d[] = CAST(b AS s.e) OR s.g 'x' = s.h U&'x'`:                `[{type s d} {type s e} {type s g} {type s h}]`,
		`JSON_VALUE(a, '$' RETURNING s.d) = b::SETOF s.e`:                 `[{type s d} {type s e}]`,
	} {
		if got := fmt.Sprint(QualifiedObjects(expression)); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}
