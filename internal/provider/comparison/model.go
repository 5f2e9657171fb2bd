package comparison

import (
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/datasource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/comparison"
)

const (
	defaultPause = time.Second
	longestPause = time.Minute
	mostSamples  = 1000
)

type model struct {
	Subscription types.String   `tfsdk:"subscription"`
	Database     types.String   `tfsdk:"database"`
	Publisher    types.String   `tfsdk:"publisher"`
	Tables       base.StringSet `tfsdk:"tables"`
	SampleKeys   types.Int64    `tfsdk:"sample_keys"`
	MaxPause     types.String   `tfsdk:"max_pause"`
	Timeouts     timeouts.Value `tfsdk:"timeouts"`

	Equal   types.Bool   `tfsdk:"equal"`
	Summary types.String `tfsdk:"summary"`
	Results types.List   `tfsdk:"results"`
}

type resultModel struct {
	Name           string            `tfsdk:"name"`
	Status         comparison.Status `tfsdk:"status"`
	PublisherRows  *int64            `tfsdk:"publisher_rows"`
	SubscriberRows *int64            `tfsdk:"subscriber_rows"`
	Missing        *int64            `tfsdk:"missing"`
	Extra          *int64            `tfsdk:"extra"`
	Different      *int64            `tfsdk:"different"`
	Undecided      *int64            `tfsdk:"undecided"`
	Samples        []sampleModel     `tfsdk:"samples"`
}

type sampleModel struct {
	Status comparison.Status  `tfsdk:"status"`
	Key    map[ir.Name]string `tfsdk:"key"`
}

// parse leaves Database to the caller, who knows the provider's.
func (m *model) parse(p *base.Parser) comparison.Request {
	p.Name("database", m.Database)
	request := comparison.Request{
		Subscription: p.Name("subscription", m.Subscription),
		Publisher:    base.ParseString(p, path.Root("publisher"), m.Publisher, parsePublisher),
		Tables:       base.ParseSet(p, path.Root("tables"), m.Tables, ir.ParseTableName),
		MaxPause:     defaultPause,
	}
	if !m.Tables.IsNull() && p.KnownAndValid("tables") && len(request.Tables) == 0 {
		p.Fail(path.Root("tables"), errors.New("it is empty, so nothing would be compared; name a table, or leave it out to compare all"))
	}
	if pause, given := base.TryString(p, path.Root("max_pause"), m.MaxPause, parsePause); given {
		request.MaxPause = pause
	}
	samples := m.SampleKeys.ValueInt64()
	if samples < 0 || samples > mostSamples {
		p.Fail(path.Root("sample_keys"), fmt.Errorf("it must be from 0 to %d", mostSamples))
	}
	request.SampleKeys = int(samples)
	return request
}

func parsePublisher(text string) (string, error) {
	if text == "" {
		return "", errors.New("it is empty; name a key of the provider's publishers")
	}
	return text, nil
}

func parsePause(text string) (time.Duration, error) {
	pause, err := time.ParseDuration(text)
	if err != nil || pause < 0 || pause > longestPause {
		return 0, fmt.Errorf(`%q is not a duration from "0s" to "1m", such as "500ms"`, ir.Abridge(text))
	}
	return pause, nil
}

func newResultModel(r *comparison.Result) resultModel {
	m := resultModel{Name: r.Table.String(), Status: r.Status(), Samples: []sampleModel{}}
	if r.Skipped != "" {
		return m
	}
	m.PublisherRows, m.SubscriberRows = &r.PublisherRows, &r.SubscriberRows
	m.Missing, m.Extra, m.Different, m.Undecided = &r.Missing, &r.Extra, &r.Different, &r.Undecided
	for _, sample := range r.Samples {
		m.Samples = append(m.Samples, sampleModel(sample))
	}
	return m
}
