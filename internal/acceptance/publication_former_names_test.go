package acceptance

import (
	"regexp"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// publishedOptions gives each publication's name, its four operations and pubviaroot.
const publishedOptions = "SELECT concat(pubname, ' ', pubinsert, pubupdate, pubdelete, pubtruncate, ' ', pubviaroot) FROM pg_publication ORDER BY pubname"

var (
	formerName      = regexp.MustCompile(`_param\b|drop_cascade`)
	dropCascadeLine = regexp.MustCompile(`drop_cascade *= .*`)
)

// inCurrentNames makes the edits that the deprecation warnings ask for.
func inCurrentNames(config string) string {
	return dropCascadeLine.ReplaceAllString(strings.ReplaceAll(config, "_param ", " "), "")
}

// onlyDeprecations requires success, with no warning but those about deprecated names.
func onlyDeprecations(r acctest.Result) acctest.Result {
	for _, d := range r.Diagnostics {
		r.Require(strings.Contains(d.Summary, "Deprecated") && formerName.MatchString(d.Detail), "no other warning than a deprecation")
	}
	return r.OK()
}

// everyFormerShape has the shapes of configurations for cyrilgdn/postgresql, such as a module that passes on nulls.
var everyFormerShape = acctest.FeedHCL("listed", `tables = ["public.t"]; publish_param = ["update", "insert", "update"]; `+
	"publish_via_partition_root_param = true; drop_cascade = true") +
	acctest.FeedHCL("whole", `all_tables = true; tables = null; publish_param = ["insert"]; publish_via_partition_root_param = false; drop_cascade = false`) + `
	resource "postgresql_publication" "nulls" {
		for_each   = { nulls = { operations = null, root = null, cascade = null, other = null } }
		name       = each.key
		database   = each.value.other
		owner      = each.value.other
		all_tables = each.value.other
		tables     = each.value.other
		publish_param = each.value.operations
		publish_via_partition_root_param = each.value.root
		drop_cascade = each.value.cascade
	}
	`

const underBothNames = `output "listed" {
		value = format("%s %s %t %t", join(",", postgresql_publication.listed.publish), join(",", postgresql_publication.listed.publish_param),
			postgresql_publication.listed.publish_via_partition_root, postgresql_publication.listed.publish_via_partition_root_param)
	}`

func TestFormerNamesMeanTheCurrentOnes(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	f := acctest.NewFixture(t, acctest.FeedTable).Write("outputs.tf", underBothNames)
	created := onlyDeprecations(f.Config(everyFormerShape).Apply()).
		Says("publish_param is a deprecated name for publish.", "deprecated name for publish_via_partition_root.", "drop_cascade has no effect")
	for _, d := range created.Diagnostics {
		created.Require(!strings.Contains(d.Address, "nulls"), "no warning about a null")
	}
	want := []string{"listed ttff t", "nulls tttt f", "whole tfff f"}
	acctest.Equal(t, f.DB.Strings(publishedOptions), want)
	acctest.Equal(t, acctest.Output[string](created, "listed"), "insert,update update,insert,update true true")

	f.Config(strings.NewReplacer(`"update", "insert", "update"`, `"insert", "update"`,
		"drop_cascade = true", "drop_cascade = false", "drop_cascade = false", "drop_cascade = null", "cascade = null", "cascade = true").Replace(everyFormerShape))
	f.Plan().Empty()

	for _, config := range []string{everyFormerShape, inCurrentNames(everyFormerShape)} {
		f.DB.Exec("ALTER PUBLICATION listed SET (publish = 'delete', publish_via_partition_root = false); ALTER PUBLICATION nulls SET (publish = '')")
		mended := onlyDeprecations(f.Config(config).Apply()).Plans(acctest.PublicationChanges(tfcli.Update, "listed", `nulls["nulls"]`))
		acctest.Equal(t, f.DB.Strings(publishedOptions), want)
		acctest.Equal(t, acctest.Holds(acctest.Output[string](mended, "listed"), "insert,update ", " true true"), true)
	}

	changed := f.Config(inCurrentNames(strings.NewReplacer(`"update", "insert", "update"`, `"delete", "insert"`, "root_param = true", "root_param = false").
		Replace(everyFormerShape))).Apply().Plans(acctest.PublicationChanges(tfcli.Update, "listed"))
	acctest.Equal(t, acctest.Output[string](changed, "listed"), "delete,insert insert,delete false false")
}

func TestFormerNamesPlanEmptyOnStateWrittenWithoutThem(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	for name, build := range map[string]func() (tfcli.Plugin, error){"released": tfcli.Release010.Build, "current": tfcli.Provider} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := acctest.NewFixture(t, acctest.FeedTable).UseBuild(build)
			f.Config(inCurrentNames(everyFormerShape)).Apply().Quiet()
			f.UseBuild(tfcli.Provider).Config(everyFormerShape).Plan("-refresh=false").Empty()
			onlyDeprecations(f.Apply()).Empty()
			f.Config(inCurrentNames(everyFormerShape)).Plan().Quiet().Empty()
		})
	}
}

func TestFormerNamesAfterAnImport(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	f := acctest.NewFixture(t, acctest.FeedTable, `CREATE PUBLICATION whole FOR ALL TABLES WITH (publish = 'insert'); CREATE PUBLICATION nulls;
		CREATE PUBLICATION listed FOR TABLE t WITH (publish = 'insert, update', publish_via_partition_root);
		CREATE PUBLICATION found FOR TABLE t WITH (publish = 'delete', publish_via_partition_root)`)
	labels := map[string]string{"whole": "whole", "listed": "listed", "nulls": `nulls["nulls"]`, "found": "found"}
	config, want := everyFormerShape, acctest.Changes{}
	for name, label := range labels {
		config += acctest.ImportHCL("postgresql_publication."+label, f.DB.Name+"."+name)
		want["postgresql_publication."+label] = tfcli.Import
	}
	f.Config(config).Plan("-generate-config-out=found.tf").OK()
	acctest.Equal(t, formerName.FindString(f.Read("found.tf")), "")
	onlyDeprecations(f.Plan()).Plans(want)
}

func TestFormerNamesUnderIgnoreChanges(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	const (
		former        = `publish_param = ["insert"]; publish_via_partition_root_param = false; drop_cascade = true; `
		ignoresFormer = "lifecycle { ignore_changes = [publish_param, publish_via_partition_root_param, drop_cascade] }"
		current       = `publish = ["insert"]; publish_via_partition_root = false; `
	)
	cases := map[string]string{
		"a": former + ignoresFormer, "b": current + ignoresFormer, "c": ignoresFormer,
		"d": former + "lifecycle { ignore_changes = [publish, publish_via_partition_root] }", "e": former + "lifecycle { ignore_changes = all }",
	}
	config := func(comment string) string {
		var blocks strings.Builder
		for name, arguments := range cases {
			blocks.WriteString(acctest.FeedHCL(name, "comment = "+tfcli.Quote(comment)+"; "+arguments))
		}
		return blocks.String()
	}
	f := acctest.NewFixture(t)
	f.Config(config("first")).Apply().OK()
	for name := range cases {
		f.DB.Exec("ALTER PUBLICATION " + name + " SET (publish = 'delete', publish_via_partition_root)")
	}
	drifted := f.DB.Strings(publishedOptions)
	f.Plan().Empty()
	f.Config(config("second")).Apply().Plans(acctest.PublicationChanges(tfcli.Update, "a", "b", "c", "d"))
	acctest.Equal(t, f.DB.Strings(publishedOptions), drifted)
}

func TestFormerNamesWithUnknownValues(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	config := acctest.FeedHCL("a", "publish_param = local.later.list; publish_via_partition_root_param = local.later.flag; drop_cascade = local.later.flag") +
		acctest.FeedHCL("b", `publish_param = ["update", local.later.one]`) +
		acctest.FeedHCL("c", `publish = ["delete"]; publish_param = local.later.none; publish_via_partition_root = local.later.flag`) +
		acctest.FeedHCL("d", `publish = local.later.none; publish_param = ["truncate", "insert"]`) +
		acctest.FeedHCL("e", "publish_param = local.later.none; publish_via_partition_root_param = local.later.none; drop_cascade = local.later.none")
	f := acctest.NewFixture(t)
	for round, step := range []struct {
		values string
		want   []string
	}{
		{`list = ["update", "insert"], one = "insert", flag = true`, []string{"a ttff t", "b ttff f", "c fftf t", "d tfft f", "e tttt f"}},
		{`list = ["insert", "update"], one = "delete", flag = false`, []string{"a ttff f", "b fttf f", "c fftf f", "d tfft f", "e tttt f"}},
	} {
		onlyDeprecations(f.Config(config + acctest.LaterHCL(round, step.values+", none = null")).Apply())
		acctest.Equal(t, f.DB.Strings(publishedOptions), step.want)
	}
	f.Plan().Empty()

	both := strings.Replace(config, "publish_param = local.later.none", "publish_param = local.later.list", 1)
	f.Config(both + acctest.LaterHCL(2, `list = ["insert"], one = "delete", flag = false, none = null`)).Apply().Fails("both are set")
	acctest.Equal(t, f.DB.Strings(publishedOptions)[2], "c fftf f")
}

func TestFormerNamesAreValidated(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	cases := map[string]struct{ arguments, want string }{
		"lists":  {`publish = ["insert"]; publish_param = ["insert"]`, "both are set; remove publish_param"},
		"flags":  {"publish_via_partition_root = false; publish_via_partition_root_param = false", "both are set; remove publish_via_partition_root_param"},
		"empty":  {"publish_param = []", "leave publish_param out for all four"},
		"typo":   {`publish_param = ["inserts"]`, `"inserts" is not a value`},
		"hole":   {`publish_param = ["insert", null]`, "An element is null"},
		"former": {`publish = null; publish_param = ["insert"]; publish_via_partition_root = null; publish_via_partition_root_param = true`, ""},
		"later":  {`publish = ["insert"]; publish_param = null; publish_via_partition_root = true; publish_via_partition_root_param = null`, ""},
	}
	var config strings.Builder
	for name, c := range cases {
		config.WriteString(acctest.FeedHCL(name, c.arguments))
	}
	validated := acctest.NewFixture(t).Config(config.String()).Validate()
	for name, c := range cases {
		var refusals []string
		for _, d := range validated.About(name) {
			if d.Severity == tfcli.Error {
				validated.Require(strings.Contains(d.Snippet.Code, "_param"), "the error of %s at the former name", name)
				refusals = append(refusals, d.Detail)
			}
		}
		validated.Require(c.want == "" && refusals == nil || c.want != "" && len(refusals) == 1 && acctest.Holds(refusals[0], c.want), "for %s only %q", name, c.want)
	}
}

func TestFormerNamesDecideFindings(t *testing.T) {
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	t.Parallel()
	f := acctest.NewFixture(t, `CREATE TABLE keyless (id int);
		CREATE TABLE ev (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE ev1 PARTITION OF ev DEFAULT`)
	const filtered = `tables = ["ev"]; row_filters = { ev = "id > 0" }; publish_via_partition_root_param = `
	healthy := acctest.FeedHCL("inserts", `tables = ["keyless"]; publish_param = ["insert"]`) + acctest.FeedHCL("root", filtered+"true") +
		acctest.FeedHCL("routed", `tables = ["ev"]; publish_via_partition_root_param = false`)
	onlyDeprecations(f.Config(healthy).Apply())
	f.DB.Subscribe("routed")

	planned := f.Config(strings.NewReplacer(`["insert"]`, `["update"]`, "_param = false", "_param = true").Replace(healthy)+
		acctest.FeedHCL("leaves", filtered+"false")).Plan().
		Warns("unidentified-published-table", "keyless").
		Refuses("partition-filter-needs-root", `"leaves"`).Refuses("publication-in-use", "would go out as public.ev")
	acctest.Equal(t, acctest.Holds(planned.Findings("publication-in-use")[0].Snippet.Code, "publish_via_partition_root_param"), true)
}
