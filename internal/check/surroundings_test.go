package check

import (
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestSurroundingsCompleteRemedies(t *testing.T) {
	servers := map[ir.Side]ir.ConnInfo{
		ir.PublisherSide:  {"host": "old", "user": "app", "password": "secret"},
		ir.SubscriberSide: {"host": "new", "port": "6432", "dbname": "shop"},
	}
	const identity = "Add:\n\n    resource \"postgresql_replica_identity\" \"t\" {\n"
	const rest = "      table = \"t\"\n    }"
	for name, test := range map[string]struct {
		Surroundings
		block         Block
		message, want string
	}{
		"the last server named": {
			Surroundings: Surroundings{Servers: servers},
			message:      "Add it on the publisher too. Or, on the subscriber, run:\n\n    DROP INDEX i;",
			want:         "Add it on the publisher too. Or, on the subscriber (host new, port 6432, database shop), run:\n\n    DROP INDEX i;",
		},
		"a server that the change leaves": {
			Surroundings: Surroundings{Servers: servers, PriorServers: map[ir.Side]ir.ConnInfo{ir.PublisherSide: {"host": "older"}}},
			message:      "On the publisher, run:\n\n    ANALYZE;", want: "On the publisher, run:\n\n    ANALYZE;",
		},
		"a service": {
			Surroundings: Surroundings{Servers: map[ir.Side]ir.ConnInfo{ir.PublisherSide: {"service": "shop"}}},
			message:      "On the publisher, run:\n\n    ANALYZE;", want: "On the publisher, run:\n\n    ANALYZE;",
		},
		"two remedies with recopy": {
			message: "Copy:\n\n    " + `recopy = { "s.a" = "1", "s.a" = "1" }` + "\n\nAnd:\n\n    " + `recopy = { "s.b" = "1" }`,
			want:    "Copy:\n\n    " + `recopy = { "s.a" = "1", "s.b" = "1" }` + "\n\nAnd:\n\n    " + `recopy = { "s.b" = "1", "s.a" = "1" }`,
		},
		"HCL needs no server": {
			Surroundings: Surroundings{Servers: servers},
			message:      "Load it on the subscriber, and set:\n\n    copy_data = false", want: "Load it on the subscriber, and set:\n\n    copy_data = false",
		},
		"a reverse stream": {
			Surroundings: Surroundings{Servers: servers, Reversible: true},
			message:      "Refused.\n\nOn the publisher, run:\n\n    ANALYZE;",
			want: "Refused.\n\nWhichever way the rows flow, the publisher is host old, port 5432, database app, and the subscriber is host new, port 6432, database shop.\n\n" +
				"On the publisher (host old, port 5432, database app), run:\n\n    ANALYZE;",
		},
		"a read-only side": {
			Surroundings: Surroundings{Servers: map[ir.Side]ir.ConnInfo{}, ReadOnly: map[ir.Side]bool{ir.PublisherSide: true}},
			message:      "On the subscriber, run:\n\n    ANALYZE;\n\nOn the publisher, run:\n\n    ANALYZE;\n\nOr on the publisher:\n\n    BEGIN READ WRITE;",
			want: "On the subscriber, run:\n\n    ANALYZE;\n\nOn the publisher, run:\n\n    SET default_transaction_read_only TO off;\n    ANALYZE;\n\n" +
				"Or on the publisher:\n\n    BEGIN READ WRITE;",
		},
		"a publication in a read-only database": {
			Surroundings: Surroundings{ReadOnly: map[ir.Side]bool{ir.PublisherSide: true}},
			message:      "Run:\n\n    ANALYZE;\n\nThen, on the subscriber:\n\n    ANALYZE;",
			want:         "Run:\n\n    SET default_transaction_read_only TO off;\n    ANALYZE;\n\nThen, on the subscriber:\n\n    ANALYZE;",
		},
		"the default provider": {block: Block{File: "main.tf"}, message: identity + rest, want: identity + rest},
		"an alias": {
			block:   Block{File: "main.tf", Provider: "postgresql.eu"},
			message: identity + rest, want: identity + "      provider = postgresql.eu\n    \n" + rest,
		},
		"a module": {
			block:   Block{File: "feed/main.tf", InModule: true},
			message: identity + rest, want: identity + "      # This belongs in the module of feed/main.tf.\n    \n" + rest,
		},
		"an import": {
			block:   Block{Address: "postgresql_publication.eu"},
			message: "Run:\n\n    terraform import postgresql_publication.NAME 'a.b'", want: "Run:\n\n    terraform import postgresql_publication.eu 'a.b'",
		},
		"a taint": {
			block:   Block{Address: "postgresql_subscription.s"},
			message: "Run:\n\n    terraform untaint ADDRESS", want: "Run:\n\n    terraform untaint postgresql_subscription.s",
		},
		"another resource's address": {
			block:   Block{Address: "postgresql_subscription.s"},
			message: "Set:\n\n    publications = [postgresql_publication.NAME.name]", want: "Set:\n\n    publications = [postgresql_publication.NAME.name]",
		},
		"recopy of every table": {
			Surroundings: Surroundings{Tables: []ir.TableName{{Schema: "s", Name: "a"}, {Schema: "s", Name: "b"}}},
			message:      "Copy:\n\n" + Indent(recopyHCL(PlaceholderTable)), want: "Copy:\n\n    " + `recopy = { "s.a" = "1", "s.b" = "1" }`,
		},
		"recopy has entries": {
			Surroundings: Surroundings{Recopy: map[string]string{"t": "1", "u": "june"}, PriorRecopy: map[string]string{"public.t": "2"}},
			block:        Block{Recopies: []map[string]string{{"v": "7"}}},
			message:      "Copy:\n\n    " + `recopy = { "public.t" = "1", "public.v" = "1", "public.w" = "1" }`,
			want:         "Copy:\n\n    " + `recopy = { "public.t" = "3", "public.v" = "8", "public.w" = "1", "u" = "june" }`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.Locate = func() Block { return test.block }
			wantEqual(t, test.Complete(test.message), test.want)
		})
	}
}
