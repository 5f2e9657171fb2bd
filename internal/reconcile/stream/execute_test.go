package stream_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// futureStep stands for a kind of step that is added to diff and not to the executor.
type futureStep struct{ diff.Step }

// recording gives an executor whose only action of its own is for diff.CatchUp, and counts its runs.
func recording(runs *int) stream.Executor {
	return stream.Executor{ActionFor: func(step diff.Step) stream.Action {
		if _, handles := step.(diff.CatchUp); !handles {
			return nil
		}
		return func(context.Context) error {
			*runs++
			return nil
		}
	}}
}

func TestExecutorRunsNothingIfItDoesNotKnowAStep(t *testing.T) {
	for _, unknown := range []diff.Step{futureStep{}, diff.SetGate{}, diff.TakeOver{}, diff.AwaitStream{}, diff.AwaitWriters{}, diff.FenceTables{}} {
		runs, name := 0, fmt.Sprintf("%T", unknown)
		err := recording(&runs).Run(t.Context(), diff.CatchUp{}, unknown)
		if !errors.Is(err, stream.ErrUnknownStep) || !strings.Contains(err.Error(), name) || runs != 0 {
			t.Errorf("%s: got error %v after %d steps, want ErrUnknownStep with that name after none", name, err, runs)
		}
	}
}

func TestExecutorKnowsAWaitOnlyFromItsCaller(t *testing.T) {
	if err := (stream.Database{}).Execute(t.Context(), diff.CatchUp{}); !errors.Is(err, stream.ErrUnknownStep) {
		t.Errorf("without an action: got %v, want ErrUnknownStep", err)
	}
	runs := 0
	if err := recording(&runs).Run(t.Context(), diff.CatchUp{}); err != nil || runs != 1 {
		t.Errorf("with an action: got error %v and %d runs, want none and 1", err, runs)
	}
}

func TestNeighboursShareATransactionWhereTheyCan(t *testing.T) {
	for name, test := range map[string]struct {
		steps []diff.Step
		sizes []int
	}{
		"none":                  {nil, nil},
		"statements":            {[]diff.Step{diff.SetEnabled{}, diff.SetSlot{}, diff.DropSubscription{}}, []int{3}},
		"a refresh":             {[]diff.Step{diff.SetEnabled{}, diff.Refresh{}, diff.Refresh{}, diff.SetEnabled{}, diff.SetSlot{}}, []int{1, 1, 1, 2}},
		"a drop with a slot":    {[]diff.Step{diff.SetEnabled{}, diff.DropSubscription{HasSlot: true}}, []int{1, 1}},
		"a replication command": {[]diff.Step{diff.SetEnabled{}, diff.SetSlotOption{}, diff.SetEnabled{}}, []int{1, 1, 1}},
		"waits":                 {[]diff.Step{diff.SetEnabled{}, diff.AwaitWorkers{}, diff.SetSkip{}, diff.SetEnabled{}, diff.AwaitSkip{}}, []int{1, 1, 2, 1}},
		"the caller's action":   {[]diff.Step{diff.SetEnabled{}, diff.CatchUp{}, diff.SetSlot{}}, []int{1, 1, 1}},
	} {
		batches, err := recording(new(int)).Split(test.steps)
		var sizes []int
		for _, batch := range batches {
			sizes = append(sizes, len(batch.Steps))
		}
		if err != nil || !slices.Equal(sizes, test.sizes) {
			t.Errorf("%s: got batches of %v and error %v, want %v", name, sizes, err, test.sizes)
		}
	}
}
