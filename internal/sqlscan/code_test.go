package sqlscan

import "testing"

func TestCodeIgnoresOnlyCommentsAndLayout(t *testing.T) {
	for _, test := range []struct {
		one, other string
		same       bool
	}{
		{"RETURN a;", "-- It's new.\nRETURN /* one /* two */ */ a ; -- End", true},
		{"IF a=b THEN f(1,2);", "if a = b\r\n\tthen f( 1, 2 );", true},
		{"RETURN a;", "-- RETURN a;", false},
		{"RETURN a;", "-- A comment.\rRETURN b;\nRETURN a;", false},
		{"RETURN '-- a';", "RETURN '-- b';", false},
		{"RETURN 'a b';", "RETURN 'a  b';", false},
		{"RETURN 'a';", "RETURN 'A';", false},
		{"RETURN $$a$$;", "RETURN $$ a$$;", false},
		{`RETURN "a";`, `RETURN "A";`, false},
		{"RETURN ab;", "RETURN a b;", false},
		{"RETURN a <@ b;", "RETURN a < @ b;", false},
		{"RETURN a <@ b;", "RETURN a </**/@ b;", false},
		{"RETURN x'1f';", "RETURN x '1f';", false},
		{"RETURN U&'a';", "RETURN U &'a';", false},
		{"RETURN U&'a';", "RETURN U& 'a';", false},
		{"RETURN 'a'\n'b';", "RETURN 'a' 'b';", false},
	} {
		one, oneErr := Code(test.one)
		other, otherErr := Code(test.other)
		if oneErr != nil || otherErr != nil || (one == other) != test.same {
			t.Errorf("%q gives %q, %v; %q gives %q, %v", test.one, one, oneErr, test.other, other, otherErr)
		}
	}
}

func TestCodeRejectsAnUnclosedCommentOrQuote(t *testing.T) {
	for _, body := range []string{"RETURN a; /*", "RETURN 'a;"} {
		if code, err := Code(body); err == nil {
			t.Errorf("%q gives %q", body, code)
		}
	}
}
