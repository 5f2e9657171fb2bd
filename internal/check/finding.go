package check

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// Attribute is the argument that a finding points at.
type Attribute string

// The arguments that findings point at.
const (
	AtName         Attribute = "name"
	AtDatabase     Attribute = "database"
	AtAllTables    Attribute = "all_tables"
	AtExceptTables Attribute = "except_tables"
	AtAllSequences Attribute = "all_sequences"
	AtTables       Attribute = "tables"
	AtSchemas      Attribute = "schemas"
	AtRowFilters   Attribute = "row_filters"
	AtColumnLists  Attribute = "column_lists"
	AtViaRoot      Attribute = "publish_via_partition_root"
	AtOwner        Attribute = "owner"
	AtTable        Attribute = "table"
	AtColumn       Attribute = "column"
	AtMode         Attribute = "mode"
	AtIndex        Attribute = "index"
	AtComment      Attribute = "comment"
	AtManaged      Attribute = "managed"

	AtInclude        Attribute = "include"
	AtExclude        Attribute = "exclude"
	AtExcludeColumns Attribute = "exclude_columns"
	AtOnDDL          Attribute = "on_ddl"
	AtPublication    Attribute = "publication"
)

// Finding is one hazard on one object.
type Finding struct {
	Code      Code
	Attribute Attribute
	// Tables is set for a finding about a table: that table, then its ancestors. A waiver may name any of them.
	Tables []ir.TableName
	// Object is set for a finding about another publication, subscription or slot than the report's subject.
	Object  ir.Name
	Problem string
	Remedy  []Fix
	// Verdict is zero for the usual verdict of the code. Read it with VerdictOf.
	Verdict Verdict
	// FailsCreate marks a hazard for which the server refuses CREATE SUBSCRIPTION itself.
	FailsCreate bool
	// OfSequence marks a hazard that stops the copy of sequences, and no row.
	OfSequence bool
	// Title and Consequence replace the code's own, where those would claim more than is known, or something else.
	Title, Consequence string
}

// Fix is one way out: a sentence, and perhaps the HCL or SQL that it introduces.
type Fix struct {
	Text string
	Code string
}

func advise(text string) []Fix { return []Fix{{Text: text}} }

// AboutTable starts a finding about a table. problem follows the table's name.
func AboutTable(code Code, attribute Attribute, name ir.TableName, problem string, remedy ...Fix) Finding {
	return Finding{Code: code, Attribute: attribute, Tables: []ir.TableName{name}, Problem: name.String() + " " + problem, Remedy: remedy}
}

var hclEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "${", "$${", "%{", "%%{")

// HCL quotes text as a string in a configuration.
func HCL[S ~string](text S) string {
	return `"` + ir.EscapeUnprintable(hclEscaper.Replace(string(text)), `\u%04X`) + `"`
}

func hclList[S ~string](items []S) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = HCL(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// Gate finds the features that are too new for min_pg_version or for the live server. Either major may be 0.
func Gate(code Code, features []ir.Feature, minimum, live ir.Major) []Finding {
	var findings []Finding
	for _, feature := range features {
		finding := Finding{Code: code, Attribute: Attribute(feature.Argument)}
		needs := fmt.Sprintf("%s needs PostgreSQL %d or later", feature, feature.Since)
		switch {
		case live != 0 && !live.Has(feature):
			finding.Problem = fmt.Sprintf("%s, and the server is %d", needs, live)
			finding.Remedy = advise("Remove it, or upgrade the server.")
		case minimum != 0 && !minimum.Has(feature):
			finding.Problem = fmt.Sprintf("%s, and the provider's min_pg_version is %d", needs, minimum)
			finding.Remedy = advise("Remove it, or raise min_pg_version once every server is that new.")
		default:
			continue
		}
		findings = append(findings, finding)
	}
	return findings
}

// Unmanaged finds the objects of a database that are not among the managed ones.
func Unmanaged(code Code, names, managed ir.Names) []Finding {
	var findings []Finding
	for _, name := range names.Without(managed) {
		if code == UnmanagedPublication && name == ir.RealtimeMessages || name.OfSwitchover() {
			continue
		}
		findings = append(findings, Finding{Code: code, Attribute: AtManaged, Object: name, Problem: string(name), Remedy: adoptUnmanaged(code, name)})
	}
	return findings
}

// BeforeDrop makes the plan of a replacement fail on what would refuse its create, since the create comes only after the
// drop. It leaves the hazards that may pass before then.
func BeforeDrop(findings []Finding) []Finding {
	mayPass := []Code{UndeclaredPublication, NameTaken, LockTableFull, StalePlan}
	raised := slices.Clone(findings)
	for i, finding := range findings {
		if finding.StopsApply() && !slices.Contains(mayPass, finding.Code) {
			raised[i] = finding.AtLeast(FailPlan)
		}
	}
	return raised
}
