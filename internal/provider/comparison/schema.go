package comparison

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/datasource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/provider/base"
)

func (*dataSource) Schema(ctx context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Whether a subscription's tables hold the rows that their publisher sends. Writes can go on meanwhile.",
		Attributes: map[string]schema.Attribute{
			"subscription": schema.StringAttribute{Required: true, MarkdownDescription: "The subscription's exact name."},
			"database":     base.DataDatabase(),
			"publisher":    schema.StringAttribute{Required: true, MarkdownDescription: "A key of the provider's `publishers`."},
			"tables":       base.DataSetArgument("The tables to compare, as `schema.table`. Defaults to all that are published or subscribed."),
			"sample_keys": schema.Int64Attribute{Optional: true, MarkdownDescription: "How many keys of rows that are not equal to give for each table, " +
				"up to 1000. They enter the state. Defaults to 0."},
			"max_pause": schema.StringAttribute{Optional: true, MarkdownDescription: "The longest that a table's writers wait at a time, where rows change " +
				"too often to be judged otherwise. At most `1m`. With `0s` they never wait. Defaults to `1s`."},

			"equal":   base.DataBool("Whether every table's `status` is `equal`."),
			"summary": base.DataString("A line for each table that is not equal, for an `error_message`. It holds no value of any row."),
			"results": base.DataObjects("The tables, in order of name. The counts are null for one whose rows were not compared.", map[string]schema.Attribute{
				"name":            base.DataString("`schema.table`."),
				"status":          base.DataString("`equal`, `different`, `undecided`, `not_subscribed`, `not_copied`, `not_published` or `not_following`."),
				"publisher_rows":  base.DataNumber("The publisher's rows that pass its row filters."),
				"subscriber_rows": base.DataNumber("The subscriber's rows. Under writes the two counts may differ in a table that is equal."),
				"missing":         base.DataNumber("Rows that only the publisher has."),
				"extra":           base.DataNumber("Rows that only the subscriber has."),
				"different":       base.DataNumber("Rows that have the same key and other values. In a keyless table such a row is one missing and one extra."),
				"undecided":       base.DataNumber("Rows that kept changing, so that nothing is known of them."),
				"samples": base.DataObjects("Up to `sample_keys` of those rows. A keyless table has none.", map[string]schema.Attribute{
					"status": base.DataString("`missing`, `extra`, `different` or `undecided`."),
					"key":    schema.MapAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "The value of each column of the key, as text."},
				}),
			}),
		},
		Blocks: map[string]schema.Block{
			"timeouts": timeouts.BlockWithOpts(ctx, timeouts.Opts{ReadDescription: "How long the whole comparison may take. Defaults to `20m`."}),
		},
	}
}
