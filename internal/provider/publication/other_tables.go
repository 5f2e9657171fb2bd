package publication

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/publication"
)

// sharing is how the resource stands to the tables that others list. OtherTables is empty unless it keeps them.
type sharing struct {
	KeepOtherTables types.Bool `tfsdk:"keep_other_tables"`
	OtherTables     types.List `tfsdk:"other_tables"`
}

func newSharing(keeps bool, others []ir.TableName) sharing {
	return sharing{types.BoolValue(keeps), base.TableList(others)}
}

// share takes an unknown keep_other_tables for true, which raises no finding.
func (s sharing) share() publication.Share {
	if s.KeepOtherTables.ValueBool() || s.KeepOtherTables.IsUnknown() {
		return publication.AllButOtherTables
	}
	return publication.Whole
}

func (s sharing) otherTables() map[ir.TableName]bool {
	others := map[ir.TableName]bool{}
	for _, table := range base.ParseSet(base.StateParser(), path.Root("other_tables"), s.OtherTables, ir.ParseTableName) {
		others[table] = true
	}
	return others
}

// handOver has the change that turns keep_other_tables on take no table out. The state cannot tell the tables that
// others have listed from those that the configuration had, since a refresh puts both in tables.
func handOver(request *publication.Change, prior *model) {
	request.OtherTables = prior.otherTables()
	if request.Share == publication.Whole || prior.share() != publication.Whole {
		return
	}
	own := *request.Prior
	own.Tables = map[ir.TableName]ir.Member{}
	for table, member := range request.Prior.Tables {
		if request.Desired.Lists(table) {
			own.Tables[table] = member
		} else {
			request.OtherTables[table] = true
		}
	}
	request.Prior = &own
}

// otherTablesAfter goes by the state alone, so that the plan and the apply agree whatever others do between them.
func otherTablesAfter(request publication.Change) types.List {
	if request.Share == publication.Whole {
		return base.TableList(nil)
	}
	return base.TableList(slices.DeleteFunc(ir.SortedTables(request.OtherTables), request.Desired.Lists))
}

func (m *model) planOtherTables(request publication.Change, wanted parsedModel, prior *model) {
	mayHaveOthers := prior != nil && request.Share != publication.Whole
	switch {
	case mayHaveOthers && (m.KeepOtherTables.IsUnknown() || wanted.parser.Unknown("tables")):
		m.OtherTables = types.ListUnknown(types.StringType)
	case mayHaveOthers && len(otherTablesAfter(request).Elements()) == len(prior.OtherTables.Elements()) && prior.share() == request.Share:
		m.OtherTables = prior.OtherTables // Terraform has its own order for a set.
	default:
		m.OtherTables = otherTablesAfter(request)
	}
}
