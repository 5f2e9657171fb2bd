package follow

import (
	"encoding/json"
	"reflect"
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

// The keys are a stored format.
func TestStoredNotesOpenWhole(t *testing.T) {
	stored, err := ir.Pack(json.RawMessage(`{"system": "7", "labels": {"9": "sad"}, "copies": {"1259.20.0": {"source": 10, "digest": 5, "namesake": true}},
"tables": {"10": {"local": 20, "name": "public.t", "files": {"11": 12}, "attachments": {"11": 700}, "columns_ever": 2, "unanalyzed": true,
  "columns": {"2": {"name": "n", "type": "integer", "version": 701, "witness": 13, "local": 1, "unsent": true}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	want := Notes{
		System: "7", Labels: map[uint32]string{9: "sad"}, Copies: map[string]copyNote{"1259.20.0": {Source: 10, Digest: 5, IsNamesake: true}},
		Tables: map[uint32]tableNote{10: {
			Local: 20, Name: ir.TableName{Schema: "public", Name: "t"}, Files: map[uint32]uint32{11: 12}, Attachments: map[uint32]uint32{11: 700}, ColumnsEver: 2, Unanalyzed: true,
			Columns: map[int32]columnNote{2: {Name: "n", Type: "integer", Version: 701, Witness: 13, Local: 1, Unsent: true}},
		}},
	}
	for range 2 {
		var got Notes
		if err := json.Unmarshal(stored, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v and %v", got, err)
		}
		if stored, err = json.Marshal(got); err != nil {
			t.Fatal(err)
		}
	}
}
