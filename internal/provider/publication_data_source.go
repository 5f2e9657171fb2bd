package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

type publicationDataSource struct{ *session }

type publicationDataModel struct {
	definitionModel
	SQL       types.String     `tfsdk:"sql"`
	Consumers []consumerModel  `tfsdk:"consumers"`
	Published []publishedModel `tfsdk:"published_tables"`
}

type consumerModel struct {
	Slot        ir.Name      `tfsdk:"slot_name"`
	Active      bool         `tfsdk:"active"`
	Confirmed   bool         `tfsdk:"confirmed"`
	Application types.String `tfsdk:"application_name"`
	Address     types.String `tfsdk:"client_address"`
}

type publishedModel struct {
	Name          string          `tfsdk:"name"`
	Columns       []ir.Name       `tfsdk:"columns"`
	Filter        types.String    `tfsdk:"row_filter"`
	FilterColumns []ir.Name       `tfsdk:"filter_columns"`
	Identity      ir.IdentityMode `tfsdk:"replica_identity"`
	Writable      bool            `tfsdk:"writable"`
}

func (*publicationDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = publicationType
}

func (*publicationDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "A publication as the server has it, with the tables that it really publishes and the consumers that may read it.",
		Attributes: map[string]schema.Attribute{
			"name":                       schema.StringAttribute{Required: true, MarkdownDescription: "The exact name."},
			"database":                   dataDatabase(),
			"id":                         dataString("`database.name`."),
			"all_tables":                 dataBool("Whether it is for all tables."),
			"tables":                     dataList("The tables that it lists, as `schema.table`."),
			"schemas":                    dataSet("The schemas that it lists."),
			"row_filters":                schema.MapAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "Row filters by table, in the server's spelling."},
			"column_lists":               schema.MapAttribute{Computed: true, ElementType: stringsType, MarkdownDescription: "Column lists by table."},
			"publish":                    dataSet("The operations that it sends."),
			"publish_via_partition_root": dataBool("Whether a partition's changes go out under its ancestor's name."),
			"publish_generated_columns":  dataString("`none` or `stored`."),
			"owner":                      dataString("The owning role."),
			"comment":                    dataString("Its comment."),
			"sql":                        dataString("The statements that would create it."),
			"consumers": dataObjects("The `pgoutput` slots that read it, or cannot be shown not to.", map[string]schema.Attribute{
				"slot_name":        dataString("The slot's name."),
				"active":           dataBool("Whether a consumer is connected."),
				"confirmed":        dataBool("Whether the slot is seen streaming this publication, which takes `pg_read_all_stats`."),
				"application_name": dataString("The connected consumer's application name."),
				"client_address":   dataString("The connected consumer's address, if the role may see it."),
			}),
			"published_tables": dataObjects("Each table as consumers see it, in order of name: through `all_tables`, schemas and partitions too.", map[string]schema.Attribute{
				"name":             dataString("`schema.table`."),
				"columns":          dataList("The columns that are sent, in the table's order."),
				"row_filter":       dataString("The filter that is in effect, or null."),
				"filter_columns":   dataList("The columns that the filter reads."),
				"replica_identity": dataString("`default`, `full`, `index` or `nothing`."),
				"writable":         dataBool("False if any publication blocks UPDATE or DELETE on the table or on a partition of it."),
			}),
		},
	}
}

func (d *publicationDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var config publicationDataModel
	diags := &resp.Diagnostics
	diags.Append(req.Config.Get(ctx, &config)...)
	p := newParser(diags)
	p.name("database", config.Database)
	self := object{d.database(config.Database), p.name("name", config.Name)}

	var found reconcile.Description
	if !d.query(ctx, diags, self.operation("read", publicationKind), func(ctx context.Context) (err error) {
		found, err = d.DescribePublication(ctx, self.Database, self.Name)
		return err
	}) {
		return
	}
	state := publicationDataModel{newDefinition(self.Database, found.Publication, nil), text(found.SQL), []consumerModel{}, []publishedModel{}}
	for _, c := range found.Consumers {
		state.Consumers = append(state.Consumers, consumerModel{c.Slot, c.Active, c.Streams != nil, textOrNull(c.Application), textOrNull(c.Address)})
	}
	for _, t := range found.Published {
		state.Published = append(state.Published, publishedModel{
			t.Name.String(), append([]ir.Name{}, t.Columns...), textOrNull(t.Filter), append([]ir.Name{}, t.FilterColumns...), t.Identity, t.Writable,
		})
	}
	diags.Append(resp.State.Set(ctx, state)...)
}
