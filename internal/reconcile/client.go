// Package reconcile reads the catalog, diffs, executes and verifies.
package reconcile

import (
	"context"
	"slices"
	"sync"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Client works on one server for one Terraform run. It keeps nothing that it has read from the catalog.
type Client struct {
	// cluster is nil while the connection settings are unknown. Plans then skip the server, and all else fails.
	cluster *pg.Cluster
	policy  check.Policy
	waivers check.Waivers

	mu sync.Mutex
	// planned holds the identities planned so far in this run, by database and table.
	planned map[ir.Name]map[ir.TableName]ir.ReplicaIdentity
	// expected holds the publications planned so far in this run, by database.
	expected map[ir.Name][]ir.Name
}

// New makes a client. cluster is nil when the connection settings are not known yet.
func New(cluster *pg.Cluster, policy check.Policy, waivers check.Waivers) *Client {
	return &Client{cluster: cluster, policy: policy, waivers: waivers, planned: map[ir.Name]map[ir.TableName]ir.ReplicaIdentity{}, expected: map[ir.Name][]ir.Name{}}
}

// Offline reports whether the connection settings are still unknown.
func (c *Client) Offline() bool { return c.cluster == nil }

// Database is the provider's own database, or "" while that is unknown.
func (c *Client) Database() ir.Name { return c.policy.Database }

// Close closes every connection.
func (c *Client) Close() {
	if c.cluster != nil {
		c.cluster.Close()
	}
}

// Gate holds features against min_pg_version and the live server. A server that cannot be reached is for the plan
// to report.
func (c *Client) Gate(ctx context.Context, database ir.Name, code check.Code, features []ir.Feature) []check.Finding {
	live := 0
	if len(features) > 0 && !c.Offline() {
		var err error
		if live, err = c.cluster.Major(ctx, string(database)); isNoDatabase(err) {
			live, _ = c.cluster.Major(ctx, c.cluster.Database())
		}
	}
	return check.Gate(code, features, c.policy.MinMajor, ir.Major(live))
}

// Reports groups findings, leaving out those that the resource or the provider waives.
func (c *Client) Reports(subject check.Subject, findings []check.Finding, waivers check.Waivers) []check.Report {
	if len(findings) == 0 {
		return nil
	}
	return check.Reports(subject, findings, slices.Concat(waivers, c.waivers))
}

func (c *Client) rememberPublication(database, name ir.Name) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.expected[database] = append(c.expected[database], name)
}

func (c *Client) plannedPublications(database ir.Name) []ir.Name {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.expected[database])
}

// Plan is what a change would do.
type Plan struct {
	Reports []check.Report
	// SQL is the change's statements, with secrets left out.
	SQL string
	// Incomplete means that there is no SQL because some value, or the server, is not known until apply.
	Incomplete bool
}

func (c *Client) plan(subject check.Subject, findings []check.Finding, waivers check.Waivers, steps []diff.Step) Plan {
	return Plan{Reports: c.Reports(subject, findings, waivers), SQL: sqlgen.Script(steps)}
}

func (c *Client) checker(facts *ir.Facts) check.Checker {
	return check.Checker{Policy: c.policy, Facts: facts, Quote: sqlgen.Ident}
}

// refuse returns an error if any finding that is not waived is one.
func (c *Client) refuse(subject check.Subject, findings []check.Finding, waivers check.Waivers) error {
	if reports := check.Errors(c.Reports(subject, findings, waivers)); len(reports) > 0 {
		return &RefusedError{reports}
	}
	return nil
}

func major(tx *pg.Tx) ir.Major { return ir.Major(tx.Major()) }

// ddl readies steps for running.
func ddl(steps []diff.Step) []pg.Statement {
	var statements []pg.Statement
	for _, s := range sqlgen.Statements(steps) {
		statement := pg.Statement{SQL: s.SQL, Redacted: s.Redacted, Secrets: s.Secrets, DDL: true, Exclusive: s.Exclusive, OnlyWaits: s.OnlyWaits}
		for _, table := range s.Tables {
			statement.Tables = append(statement.Tables, sqlgen.Table(table))
		}
		statements = append(statements, statement)
	}
	return statements
}
