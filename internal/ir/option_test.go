package ir

import (
	"maps"
	"reflect"
	"slices"
	"testing"
)

func TestCombineAndValues(t *testing.T) {
	for _, test := range []struct {
		option   Option
		given    []Setting
		combined Setting
		values   []string
	}{
		{Publish, nil, "", nil},
		{Publish, []Setting{"delete", "insert", "delete"}, "insert, delete", []string{"insert", "delete"}},
		{Publish, []Setting{"merge", "update"}, "update", []string{"update"}},
		{Streaming, []Setting{"parallel"}, "parallel", []string{"parallel"}},
	} {
		combined := test.option.Combine(test.given)
		if combined != test.combined || !slices.Equal(combined.Values(), test.values) {
			t.Errorf("%s of %q: got %q with values %q", test.option, test.given, combined, combined.Values())
		}
	}
}

func TestParseOption(t *testing.T) {
	for _, test := range []struct {
		option Option
		text   string
		want   Setting
	}{
		{Binary, "TRUE", "on"},
		{SynchronousCommit, "0", "off"},
		{SynchronousCommit, "Remote_Apply", "remote_apply"},
		{Publish, "INSERT", "insert"},
		{Binary, "parallel", ""},
		{Origin, "true", ""},
	} {
		got, err := test.option.Parse(test.text)
		if got != test.want || (err != nil) != (test.want == "") {
			t.Errorf("%s = %s: got %q and %v, want %q", test.option, test.text, got, err, test.want)
		}
	}
}

func TestPublicationOptionsRoundTrip(t *testing.T) {
	for _, test := range []struct {
		publication Publication
		settings    map[Option]Setting
	}{
		{Publication{Generated: GeneratedNone}, map[Option]Setting{Publish: "", PublishViaRoot: "off", PublishGenerated: "none"}},
		{Publication{Publish: Update | Truncate, ViaRoot: true, Generated: GeneratedNone},
			map[Option]Setting{Publish: "update, truncate", PublishViaRoot: "on", PublishGenerated: "none"}},
		{Publication{Publish: AllActions, Generated: GeneratedStored},
			map[Option]Setting{Publish: "insert, update, delete, truncate", PublishViaRoot: "off", PublishGenerated: "stored"}},
	} {
		settings := test.publication.Options()
		if !maps.Equal(settings, test.settings) {
			t.Errorf("got %v, want %v", settings, test.settings)
		}
		var rebuilt Publication
		rebuilt.SetOptions(test.settings)
		if !reflect.DeepEqual(rebuilt, test.publication) {
			t.Errorf("got %+v, want %+v", rebuilt, test.publication)
		}
	}
}

func TestMissingOptionGetsItsImpliedValue(t *testing.T) {
	publication := Publication{Publish: AllActions, ViaRoot: true, Generated: GeneratedStored}
	publication.SetOptions(map[Option]Setting{Publish: "insert"})
	if !reflect.DeepEqual(publication, Publication{Publish: Insert, Generated: GeneratedNone}) {
		t.Errorf("got %+v", publication)
	}
}
