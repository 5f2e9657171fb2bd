package provider

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"

	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/provider/base"
)

var atPublishers = path.Root("publishers")

type publisherConfig struct {
	params   connect.Params
	access   connect.Access
	settings pg.Settings
	// known is false while an argument that the connection needs is unknown.
	known bool
}

// parsePublishers skips an entry that is null.
func parsePublishers(ctx context.Context, p *base.Parser, entries types.Map, own pg.Settings) map[string]publisherConfig {
	configs, elements := map[string]publisherConfig{}, entries.Elements()
	for _, name := range slices.Sorted(maps.Keys(elements)) {
		entry, _ := elements[name].(types.Object)
		if entry.IsNull() {
			continue
		}
		var model connectionModel
		diags := entry.As(ctx, &model, basetypes.ObjectAsOptions{UnhandledUnknownAsEmpty: true})
		configs[name] = model.parsePublisher(ctx, &diags, own, entry.IsUnknown())
		for _, d := range diags.Errors() {
			p.Fail(atPublishers, fmt.Errorf("publisher %q: %s: %s", name, d.Summary(), d.Detail()))
		}
		for _, d := range diags.Warnings() {
			p.Warn(d.Summary(), fmt.Sprintf("Publisher %q: %s", name, d.Detail()))
		}
	}
	return configs
}

func (m connectionModel) parsePublisher(ctx context.Context, diags *diag.Diagnostics, own pg.Settings, unknown bool) publisherConfig {
	p := base.NewParser(diags)
	config := publisherConfig{params: m.params(p), access: m.access(ctx, p), settings: m.settings(p, own)}
	p.Disregard(tuningArguments...)
	config.known = !unknown && !p.Partial()
	return config
}

func publisherAddresses(configs map[string]publisherConfig) map[string]ir.ConnInfo {
	addresses := map[string]ir.ConnInfo{}
	for name, config := range configs {
		addresses[name] = ir.ConnInfo(config.params).Public()
	}
	return addresses
}

// openPublishers gives a nil cluster for a publisher whose settings are not known yet. It does not connect.
func openPublishers(p *base.Parser, configs map[string]publisherConfig) map[string]*pg.Cluster {
	clusters := map[string]*pg.Cluster{}
	for name, config := range configs {
		clusters[name] = nil
		if !config.known {
			continue
		}
		server, err := connect.Publisher(config.params, config.access)
		if err != nil {
			p.Fail(atPublishers, fmt.Errorf("publisher %q: %w", name, err))
			continue
		}
		config.settings.Server = server
		clusters[name] = pg.New(config.settings)
	}
	return clusters
}
