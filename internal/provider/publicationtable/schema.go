// Package publicationtable holds postgresql_publication_table.
package publicationtable

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/publication"
)

var resourceType = &base.Type{
	Name:        "postgresql_publication_table",
	Description: "One table of a publication that another resource, another team or a service owns.",
	Key:         base.MemberKey(),
	Subject:     publication.MemberSubject,
	// It follows a publication that is renamed. ReplacedBy has the other changes of its key.
	Renames:     true,
	VersionCode: check.PublicationNeedsVersion,
}

func (feature) Type() *base.Type { return resourceType }

func (feature) Attributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"publication": schema.StringAttribute{Required: true, MarkdownDescription: "The publication's exact name. " +
			"Changing it replaces the resource, unless the same run renames the publication."},
		"table":      schema.StringAttribute{Required: true, MarkdownDescription: "The table as `schema.table`, or `table` for one in `public`. Changing it replaces the resource."},
		"row_filter": schema.StringAttribute{Optional: true, MarkdownDescription: "The SQL condition that a row must meet to be sent. Needs PostgreSQL 15."},
		"columns":    schema.SetAttribute{Optional: true, CustomType: base.StringSetType, MarkdownDescription: "The columns to send. Defaults to all. Needs PostgreSQL 15."},
	}
}

// ownArguments gives this resource's argument for each of a publication's that is about one table.
var ownArguments = map[check.Attribute]check.Attribute{
	"": "", check.AtTable: check.AtTable, check.AtTables: check.AtTable, check.AtRowFilters: "row_filter", check.AtColumnLists: "columns",
}

// pointAtOwnArguments has the rest of a publication's findings point at its name.
func pointAtOwnArguments(reports []check.Report) {
	for i, report := range reports {
		own, isOwn := ownArguments[report.Attribute]
		if !isOwn {
			own = check.AtPublication
		}
		reports[i].Attribute = own
	}
}
