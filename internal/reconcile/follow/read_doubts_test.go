package follow

import "testing"

// digestsOf takes each letter for the digest of a row.
func digestsOf(letters string) nextDigest {
	return func() ([]byte, error) {
		if letters == "" {
			return nil, nil
		}
		digest := []byte(letters[:1])
		letters = letters[1:]
		return digest, nil
	}
}

func TestLacksSome(t *testing.T) {
	for _, c := range []struct {
		wanted, held       string
		needsWitness, want bool
	}{
		{"", "", true, false},
		{"", "a", false, false},
		{"", "a", true, true},
		{"bd", "abcde", true, false},
		{"bd", "abc", false, true},
		{"ab", "bc", false, true},
		{"aab", "ab", false, true},
		{"aab", "aaab", false, false},
	} {
		if got, err := lacksSome(digestsOf(c.wanted), digestsOf(c.held), c.needsWitness); err != nil || got != c.want {
			t.Errorf("%+v: got %t and %v", c, got, err)
		}
	}
}
