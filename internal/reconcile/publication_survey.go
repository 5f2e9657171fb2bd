package reconcile

import (
	"context"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlscan"
)

// FilterRecord pairs a filter as the user wrote it with the server's text for it.
type FilterRecord struct {
	Written ir.Expression
	Stored  ir.Expression
}

// FilterRecords holds a publication's records by table.
type FilterRecords map[ir.TableName]FilterRecord

// PublicationChange asks for a publication to be created or changed.
type PublicationChange struct {
	Database ir.Name `json:"database"`
	// Current is the publication's name now, and is empty for a create.
	Current ir.Name         `json:"-"`
	Desired *ir.Publication `json:"desired"`
	Waivers check.Waivers   `json:"waivers"`
	// Partial marks a plan with unknown values, which Desired leaves out.
	Partial bool `json:"-"`
	// Replaces is a publication of the same database that will be gone before this one is created.
	Replaces    ir.Name       `json:"-"`
	Records     FilterRecords `json:"-"`
	SwapInPlace bool          `json:"-"`
	// Identities are those planned in the same run, which a rehearsal has to take as applied.
	Identities []ir.ReplicaIdentity `json:"identities"`
}

func (p PublicationChange) subject() check.Subject {
	if p.Current != "" {
		return PublicationSubject(p.Current)
	}
	return PublicationSubject(p.Desired.Name)
}

// PublicationSubject names a publication in reports.
func PublicationSubject(name ir.Name) check.Subject {
	return check.Subject{Kind: "Publication", Name: string(name)}
}

// publicationSurvey is a change set against the catalog. Plan and apply both make one, each from its own reading.
type publicationSurvey struct {
	PublicationChange
	live *ir.Publication
	// target is Desired, but holds the server's text for each filter that the server has already.
	target *ir.Publication
	taken  bool
	scope  catalog.Scope
	facts  ir.Facts
	steps  []diff.Step
}

// newPublicationSurvey takes one round trip when nothing changes, and a fixed few more otherwise. It takes the locks first.
func newPublicationSurvey(ctx context.Context, tx *pg.Tx, change PublicationChange, locks ...pg.Statement) (*publicationSurvey, error) {
	s := &publicationSurvey{PublicationChange: change, scope: catalog.ScopeOf(change.Desired)}
	found := catalog.Publications{}
	if err := tx.Run(ctx, slices.Concat(locks, catalog.ReadPublications(major(tx), found, change.Current, change.Desired.Name), []pg.Statement{
		catalog.ReadTables(major(tx), s.scope, &s.facts.Tables),
		catalog.ReadServer(major(tx), &s.facts.Server),
	})...); err != nil {
		return nil, err
	}
	s.live = found[change.Current]
	s.taken = change.Current != change.Desired.Name && found[change.Desired.Name] != nil

	questions := s.resolveFilters()
	if s.steps = diff.Publication(s.live, s.target); len(s.steps) == 0 {
		s.facts.Schemas = map[ir.Name]bool{}
		for _, schema := range s.live.Schemas {
			s.facts.Schemas[schema] = true
		}
		return s, nil
	}

	if err := catalog.AskAboutFilters(ctx, tx, questions, s.readSurroundings(major(tx))...); err != nil {
		return nil, err
	}
	s.takeAnswers(questions)
	if s.steps = diff.Publication(s.live, s.target); len(s.steps) == 0 || len(s.facts.Consumers) == 0 {
		return s, nil
	}
	return s, s.readRivals(ctx, tx, len(locks) > 0)
}

// resolveFilters settles the filters whose text shows that they have not changed, and returns questions on the rest.
func (s *publicationSurvey) resolveFilters() []*catalog.Question {
	target := *s.Desired
	target.Tables = maps.Clone(s.Desired.Tables)
	s.target = &target

	var questions []*catalog.Question
	for _, name := range s.scope.Detailed {
		filter, table := target.Tables[name].Filter, s.facts.Tables.Get(name)
		var live ir.Member
		if s.live != nil {
			live = s.live.Tables[name]
		}
		record := s.Records[name]
		switch {
		case filter == "":
		case live.Filter != "" && (record.Stored == live.Filter && sqlscan.Alike(filter, record.Written) || sqlscan.Alike(filter, live.Filter)):
			s.setFilter(name, live.Filter, live.FilterColumns)
		case table != nil && table.Publishable():
			questions = append(questions, &catalog.Question{Table: table, Filter: filter, Live: live})
		}
	}
	return questions
}

func (s *publicationSurvey) takeAnswers(questions []*catalog.Question) {
	s.facts.Filters = map[ir.TableName]ir.FilterVerdict{}
	for _, q := range questions {
		if q.Same {
			s.setFilter(q.Table.Name, q.Live.Filter, q.Live.FilterColumns)
		} else {
			s.setFilter(q.Table.Name, q.Filter, q.Columns)
			s.facts.Filters[q.Table.Name] = q.Verdict
		}
	}
}

func (s *publicationSurvey) setFilter(table ir.TableName, filter ir.Expression, columns ir.Names) {
	s.target.Tables[table] = ir.Member{Filter: filter, FilterColumns: columns, Columns: s.target.Tables[table].Columns}
}

// readSurroundings reads what matters only to a change.
func (s *publicationSurvey) readSurroundings(major ir.Major) []pg.Statement {
	statements := []pg.Statement{catalog.ReadConsumers(&s.facts.Consumers)}
	schemas, roles := slices.Clone(s.Desired.Schemas), []ir.Name{s.Desired.Owner}
	newSchemas := s.Desired.Schemas
	if s.live != nil {
		roles, newSchemas = append(roles, s.live.Owner), newSchemas.Without(s.live.Schemas)
	}
	if !s.facts.Server.Superuser {
		statements = append(statements, catalog.ReadRoles(major, ir.NewNames(roles...), &s.facts))
		for _, p := range []*ir.Publication{s.live, s.Desired} {
			if p != nil {
				for table := range p.Tables {
					schemas = append(schemas, table.Schema)
				}
			}
		}
	}
	if len(schemas) > 0 {
		statements = append(statements, catalog.ReadSchemas(ir.NewNames(schemas...), &s.facts))
	}
	if len(newSchemas) > 0 {
		statements = append(statements, catalog.ReadSchemaNames(&s.facts.SchemaNames))
	}
	if slices.ContainsFunc(s.scope.Tables, func(name ir.TableName) bool { return s.facts.Tables.Get(name) == nil }) {
		statements = append(statements, catalog.ReadTableNames(&s.facts.TableNames))
	}
	return statements
}

// readRivals reads what a conflict between column lists is judged by. Two writers that each saw no conflict could
// make one together, so they take turns.
func (s *publicationSurvey) readRivals(ctx context.Context, tx *pg.Tx, writing bool) (err error) {
	var locks []pg.Statement
	if writing {
		locks = append(locks, pg.LockName("column lists"))
	}
	if s.facts.Others, err = s.readOthers(ctx, tx, s.facts.Tables, locks...); err != nil {
		return err
	}
	scope := s.scope
	scope.Detailed = slices.Clone(scope.Detailed)
	for _, p := range append([]*ir.Publication{s.live}, s.facts.Others...) {
		if p == nil {
			continue
		}
		for table, member := range p.Tables {
			if len(member.Columns) > 0 && !s.Desired.Tables[table].Restricted() {
				scope.Detailed = append(scope.Detailed, table)
			}
		}
	}
	if len(scope.Detailed) == len(s.scope.Detailed) {
		return nil
	}
	return tx.Run(ctx, catalog.ReadTables(major(tx), scope, &s.facts.Tables))
}

func (s *publicationSurvey) readOthers(ctx context.Context, tx *pg.Tx, tables *ir.Tables, first ...pg.Statement) ([]*ir.Publication, error) {
	found := catalog.Publications{}
	err := tx.Run(ctx, append(first, catalog.ReadPublicationsOver(major(tx), found, tables.Names(), false)...)...)
	for _, own := range []ir.Name{s.Current, s.Desired.Name, s.Replaces} {
		delete(found, own)
	}
	return found.Sorted(), err
}

// findings runs every check but the guards.
func (s *publicationSurvey) findings(checker check.Checker) []check.Finding {
	findings := slices.Concat(check.Shape(s.target), checker.Ownership(s.target), checker.Definition(s.target))
	if s.live != nil && s.live.Name != s.target.Name {
		rename := check.Lifecycle{Old: s.live.Name, New: s.target.Name}
		findings = append(append(findings, rename.InUse(s.facts.Consumers)...), rename.Announce(s.facts.Consumers))
	}
	if !s.Partial {
		findings = append(findings, checker.Change(s.live, s.target, s.steps)...)
	}
	return findings
}
