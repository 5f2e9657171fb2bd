package follow

import (
	"slices"
	"testing"
)

func TestCourseOf(t *testing.T) {
	for name, c := range map[string]struct {
		spans []span[string]
		// want is nil if no course is possible.
		want []string
	}{
		"no change on its way":      {nil, []string{"c"}},
		"only the last name":        {[]span[string]{{"c", 1, 9}}, []string{"c"}},
		"two names before it":       {[]span[string]{{"b", 5, 6}, {"a", 1, 2}, {"a", 3, 4}}, []string{"a", "b", "c"}},
		"a name that comes back":    {[]span[string]{{"c", 1, 2}, {"a", 3, 4}}, []string{"c", "a", "c"}},
		"two names in one commit":   {[]span[string]{{"a", 1, 3}, {"c", 3, 4}}, nil},
		"partitions that interlock": {[]span[string]{{"a", 1, 5}, {"a", 2, 3}, {"c", 4, 6}}, nil},
	} {
		course, isPossible := courseOf(c.spans, "c")
		var names []string
		for _, next := range course {
			names = append(names, next.name)
		}
		if !slices.Equal(names, c.want) || isPossible != (c.want != nil) {
			t.Errorf("%s: got %q and %t, want %q", name, names, isPossible, c.want)
		}
	}
}
