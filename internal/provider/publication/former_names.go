package publication

import (
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
)

// The names that cyrilgdn/postgresql has for a publication's arguments.
const (
	formerPublish = "publish_param"
	formerViaRoot = "publish_via_partition_root_param"
	dropCascade   = "drop_cascade"
)

// formerNames is never null in a state, whichever names the configuration uses. So a reference to either name gives
// the server's value, and a plan may keep the prior value when the configuration moves from one name to the other.
type formerNames struct {
	FormerPublish types.List `tfsdk:"publish_param"`
	FormerViaRoot types.Bool `tfsdk:"publish_via_partition_root_param"`
	DropCascade   types.Bool `tfsdk:"drop_cascade"`
}

// validateFormerNames lets an unknown value pass, since it may turn out null. Terraform validates again once it is known.
func (m *model) validateFormerNames(p *base.Parser) {
	refuseBoth := func(former string, current ir.Option) {
		p.Fail(path.Root(former), fmt.Errorf("%s is a deprecated name for %s, and both are set; remove %[1]s", former, current))
	}
	if isGiven(m.FormerPublish) && isGiven(m.Publish) {
		refuseBoth(formerPublish, ir.Publish)
	}
	if isGiven(m.FormerViaRoot) && isGiven(m.ViaRoot) {
		refuseBoth(formerViaRoot, ir.PublishViaRoot)
	}
	base.ParseSet(p, path.Root(formerPublish), m.FormerPublish, ir.Publish.Parse)
	requireAnOperation(p, formerPublish, m.FormerPublish)
}

// takeFormerNames sets each argument that the configuration gives only under its former name.
func (m *model) takeFormerNames(config *model) {
	if config.Publish.IsNull() && !config.FormerPublish.IsNull() {
		m.Publish = base.StringSet{SetValue: types.SetUnknown(types.StringType)}
		if operations, whole := operationsIn(config.FormerPublish); whole && len(operations) > 0 {
			m.Publish = base.NewStringSet(operations...)
		}
	}
	if config.ViaRoot.IsNull() && !config.FormerViaRoot.IsNull() {
		m.ViaRoot = config.FormerViaRoot
	}
}

// planFormerNames plans the same setting under both of its names. prior is nil for a create.
func (m *model) planFormerNames(config, prior *model) {
	m.takeFormerNames(config)
	if config.FormerPublish.IsNull() {
		m.FormerPublish = operationList(m.Publish)
	}
	if config.FormerViaRoot.IsNull() {
		m.FormerViaRoot = m.ViaRoot
	}
	if config.DropCascade.IsNull() {
		m.DropCascade = types.BoolValue(false)
	}
	if prior == nil {
		return
	}
	m.keepFormerSpelling(prior)
	// Validation refuses both names, so here one has come from ignore_changes, which then holds for the other too.
	if isGiven(config.Publish) && isGiven(config.FormerPublish) {
		m.Publish, m.FormerPublish = prior.Publish, prior.FormerPublish
	}
	if isGiven(config.ViaRoot) && isGiven(config.FormerViaRoot) {
		m.ViaRoot, m.FormerViaRoot = prior.ViaRoot, prior.FormerViaRoot
	}
}

// keepFormerSpelling keeps the prior values where they mean the same. Every value of drop_cascade does, since nothing
// can depend on a publication.
func (m *model) keepFormerSpelling(prior *model) {
	wanted, whole := operationsIn(m.FormerPublish)
	had, _ := operationsIn(prior.FormerPublish)
	if whole && isGiven(prior.FormerPublish) && slices.Equal(wanted, had) {
		m.FormerPublish = prior.FormerPublish
	}
	if isGiven(prior.DropCascade) {
		m.DropCascade = prior.DropCascade
	}
}

// pointAtFormerNames has reports point at the line that the configuration has.
func (m *model) pointAtFormerNames(reports []check.Report) {
	for i, report := range reports {
		if report.Attribute == check.AtViaRoot && !m.FormerViaRoot.IsNull() {
			reports[i].Attribute = formerViaRoot
		}
	}
}

func newFormerNames(definition definitionModel) formerNames {
	return formerNames{FormerPublish: operationList(definition.Publish), FormerViaRoot: definition.ViaRoot, DropCascade: types.BoolValue(false)}
}

// operationsIn gives each operation once, in the server's order, and reports whether all are known and valid.
func operationsIn(values base.Collection) (operations []string, whole bool) {
	p := base.NewParser(&diag.Diagnostics{})
	settings := base.ParseSet(p, path.Root(formerPublish), values, ir.Publish.Parse)
	return ir.Publish.Combine(settings).Values(), p.KnownAndValid(formerPublish)
}

func operationList(publish base.StringSet) types.List {
	operations, whole := operationsIn(publish)
	if !whole {
		return types.ListUnknown(types.StringType)
	}
	return types.ListValueMust(types.StringType, base.NewStringSet(operations...).Elements())
}

func isGiven(value attr.Value) bool { return !value.IsNull() && !value.IsUnknown() }
