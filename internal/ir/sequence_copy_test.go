package ir

import "testing"

func TestASequenceGoesBackOnlyInAnExactCopy(t *testing.T) {
	for _, c := range []struct {
		exact, descends bool
		from, to, want  SequenceState
	}{
		{true, false, SequenceState{5, false}, SequenceState{9, true}, SequenceState{5, false}},
		{false, false, SequenceState{5, true}, SequenceState{9, false}, SequenceState{9, false}},
		{false, false, SequenceState{9, false}, SequenceState{5, true}, SequenceState{9, false}},
		{false, false, SequenceState{5, false}, SequenceState{5, true}, SequenceState{5, true}},
		{false, true, SequenceState{-5, true}, SequenceState{-9, true}, SequenceState{-9, true}},
		{false, true, SequenceState{-9, true}, SequenceState{-5, true}, SequenceState{-9, true}},
	} {
		pair := SequenceCopy{To: &Sequence{Descends: c.descends}, Exact: c.exact}
		if got := pair.Result(c.from, c.to); got != c.want {
			t.Errorf("%+v gives %+v", c, got)
		}
	}
}
