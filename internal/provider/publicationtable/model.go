package publicationtable

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/publication"
	"terraform-provider-postgresql/internal/sqlscan"
)

type model struct {
	base.Common
	Publication types.String   `tfsdk:"publication"`
	Table       types.String   `tfsdk:"table"`
	Filter      types.String   `tfsdk:"row_filter"`
	Columns     base.StringSet `tfsdk:"columns"`
}

func (m *model) KeyValue() types.String {
	return base.MemberKeyValue(base.StateParser(), m.Publication, m.Table)
}

func (m *model) Digest() base.Digest {
	parsed := m.parse(base.StateParser())
	return base.DigestOf([]string{parsed.String(), string(base.DigestOf(base.NewMemberDigestInput(*parsed.Desired)))})
}

func (m *model) parse(p *base.Parser) publication.MemberChange {
	parseFilter := sqlscan.ParseFilter
	if p.ReadsState() {
		parseFilter = sqlscan.ParseStoredFilter
	}
	change := publication.MemberChange{
		MemberName: publication.MemberName{
			Publication: p.Name("publication", m.Publication), Table: base.ParseString(p, path.Root("table"), m.Table, ir.ParseTableName),
		},
		Desired: &ir.Member{Filter: base.ParseString(p, path.Root("row_filter"), m.Filter, parseFilter), Columns: p.Names(path.Root("columns"), m.Columns)},
		Waivers: m.ParseCommon(p),
	}
	if p.Unknown("columns") {
		change.Desired.Columns = nil
	} else if !m.Columns.IsNull() && len(m.Columns.Elements()) == 0 {
		p.Fail(path.Root("columns"), errors.New("a column list cannot be empty; name the columns to send, or leave the argument out to send all"))
	}
	change.Partial = p.Partial()
	return change
}

// features are a publication's, under this resource's names for them.
func features(member *ir.Member) []ir.Feature {
	var used []ir.Feature
	if member.Filter != "" {
		used = append(used, ir.Feature{Argument: "row_filter", Since: ir.RowFilters.Since})
	}
	if len(member.Columns) > 0 {
		used = append(used, ir.Feature{Argument: "columns", Since: ir.ColumnLists.Since})
	}
	return used
}

// refresh brings the state up to the server. A filter that still means the same keeps its spelling.
func (m *model) refresh(was, live ir.Member, record publication.FilterRecord) {
	if live.Filter == "" || record.Written != was.Filter {
		m.Filter = base.TextOrNull(live.Filter)
	}
	m.Columns = base.StringSet{SetValue: types.SetNull(types.StringType)}
	if len(live.Columns) > 0 {
		m.Columns = base.NewStringSet(live.Columns...)
	}
}
