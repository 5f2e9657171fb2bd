package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// installedFunctions changes whenever a function of the provider is written.
const installedFunctions = "SELECT oid || ' ' || xmin FROM pg_proc WHERE pronamespace = 'pgrepl'::regnamespace ORDER BY oid"

// editInstalledFunctions replaces text in every function that the provider has installed, and requires that one has it.
func editInstalledFunctions(t *testing.T, db *pgtest.DB, text, replacement string) {
	t.Helper()
	definitions := db.Strings(fmt.Sprintf("SELECT replace(pg_get_functiondef(oid), %[1]s, %[2]s) FROM pg_proc "+
		"WHERE pronamespace = 'pgrepl'::regnamespace AND strpos(prosrc, %[1]s) > 0", sqlgen.Literal(text), sqlgen.Literal(replacement)))
	if len(definitions) == 0 {
		t.Fatalf("no installed function holds %q", text)
	}
	for _, definition := range definitions {
		db.Exec(definition)
	}
}

func versionLine(version int) string { return fmt.Sprintf("-- pgrepl version %d", version) }

// installEarlierVersion leaves what a release with other code and a lower version would have installed.
func installEarlierVersion(t *testing.T, db *pgtest.DB, current int) {
	t.Helper()
	editInstalledFunctions(t, db, "\nBEGIN\n", "\nBEGIN\nPERFORM 'earlier code';\n")
	editInstalledFunctions(t, db, versionLine(current), versionLine(current-1))
}

const earlierCode = "SELECT proname FROM pg_proc WHERE strpos(prosrc, 'earlier code') > 0"

// newPolicyWithMarks has marks that only the database knows: by_trigger has FULL from the policy, and by_hand does not.
func newPolicyWithMarks(t *testing.T) *acctest.Fixture {
	t.Helper()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t).Config(acctest.PolicyHCL(onDDL, `waive = ["pattern-matches-nothing"]`))
	f.Apply().Quiet()
	f.DB.Exec("CREATE TABLE by_trigger (id int); CREATE TABLE by_hand (id int)")
	f.DB.Exec("ALTER TABLE by_hand REPLICA IDENTITY FULL")
	return f
}

func requireMarksKept(f *acctest.Fixture) {
	f.T.Helper()
	f.DB.Exec("ALTER TABLE by_trigger ADD PRIMARY KEY (id); ALTER TABLE by_hand ADD PRIMARY KEY (id); CREATE TABLE later (id int)")
	acctest.Equal(f.T, acctest.IdentityOf(f.DB, "by_trigger", "by_hand", "later"), "dff")
}

func TestTriggerIsComparedByItsCode(t *testing.T) {
	t.Parallel()
	f := newPolicyWithMarks(t)
	editInstalledFunctions(t, f.DB, "\nBEGIN\n", "\n-- It's another comment.\n\tbegin /* And another layout. */ ")
	f.Plan().Quiet().Empty()

	// The altered function keeps the line with its version.
	editInstalledFunctions(t, f.DB, "kind <> 'f'", "kind <> 'n'")
	f.Apply("-refresh-only").OK()
	acctest.Equal[any](t, f.State(acctest.PolicyAddress)["differing_objects"], []any{"function " + sqlgen.MarksTable("rule") + "_key"})
	f.Apply().Quiet().Plans(policyUpdate)
	f.Plan().Quiet().Empty()
	requireMarksKept(f)
}

func TestEarlierVersionOfTheTriggerIsOneUpdate(t *testing.T) {
	t.Parallel()
	stem := string(ir.PolicyStem("rule"))
	upgrade := fmt.Sprintf("version %d of the trigger, to be upgraded to version %d", sqlgen.TriggerVersion-1, sqlgen.TriggerVersion)
	for name, test := range map[string]struct {
		sql       string
		differing []any
		inPlace   bool
	}{
		"other code":       {differing: []any{upgrade}, inPlace: true},
		"fewer functions":  {sql: "DROP FUNCTION pgrepl." + stem + "_asks_full", differing: []any{upgrade}},
		"disabled by hand": {sql: "ALTER EVENT TRIGGER " + stem + "_ddl DISABLE", differing: []any{"event trigger " + stem + "_ddl", upgrade}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newPolicyWithMarks(t)
			installEarlierVersion(t, f.DB, sqlgen.TriggerVersion)
			if test.sql != "" {
				f.DB.Exec(test.sql)
			}
			const marksTable = "SELECT oid FROM pg_class WHERE relnamespace = 'pgrepl'::regnamespace AND relkind = 'r'"
			before := f.DB.Value(marksTable)

			f.Provider("show_sql = true").Plan().Plans(policyUpdate).Says("CREATE OR REPLACE FUNCTION", versionLine(sqlgen.TriggerVersion))
			f.Provider().Apply("-refresh-only").Quiet()
			acctest.Equal[any](t, f.State(acctest.PolicyAddress)["differing_objects"], test.differing)
			f.Apply().Quiet().Plans(policyUpdate)
			f.Plan().Quiet().Empty()

			acctest.Equal(t, f.DB.Strings(earlierCode), nil)
			acctest.Equal(t, f.DB.Value(marksTable) == before, test.inPlace)
			requireMarksKept(f)
		})
	}
}

func TestLaterVersionOfTheTriggerIsLeftAlone(t *testing.T) {
	t.Parallel()
	f := newPolicyWithMarks(t)
	editInstalledFunctions(t, f.DB, versionLine(sqlgen.TriggerVersion), versionLine(sqlgen.TriggerVersion+1))
	before := f.DB.Strings(installedFunctions)

	message := []string{fmt.Sprintf("has version %d of its SQL", sqlgen.TriggerVersion+1), "terraform init -upgrade"}
	f.Plan().Fails(message...)
	f.Destroy("-refresh=false").Fails(message...)
	f.Config(acctest.PolicyHCL(onDDL, `exclude = ["by_hand"]`)).Apply("-refresh=false").Fails(message...)
	acctest.Equal(t, f.DB.Strings(installedFunctions), before)
}

func TestFenceIsComparedByItsCode(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	p := acctest.NewPair(t).SwitchTo(onPublisher)
	for _, db := range []*pgtest.DB{p.Publisher, p.DB} {
		editInstalledFunctions(t, db, "\nBEGIN\n", "\n-- It's another comment.\n\tbegin /* And another layout. */ ")
	}
	p.Plan().Quiet().Empty()

	// The altered function keeps its record and the line with its version.
	editInstalledFunctions(t, p.DB, "RAISE read_only_sql_transaction", "RETURN NULL; RAISE read_only_sql_transaction")
	p.Run("plan").Says("subscriber: write the fence's function (closed)")
	p.Apply().Quiet().Plans(switchoverUpdate)
	p.HasPrimary(onPublisher).Settled()
}

func TestEarlierVersionOfTheFenceIsOneUpdate(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	// A record's revision is new at every write.
	const record = `SELECT (substr(split_part(prosrc, chr(10), 1), 4)::jsonb - 'revision')::text FROM pg_proc
		WHERE pronamespace = 'pgrepl'::regnamespace ORDER BY proname`
	for _, primary := range []string{onPublisher, onSubscriber} {
		t.Run(primary, func(t *testing.T) {
			t.Parallel()
			p := acctest.NewPair(t).Switchover(anySchema).SwitchTo(primary)
			leader, follower := p.Sides(primary)
			leadersRecord, followersRecord := leader.Strings(record), follower.Strings(record)
			installEarlierVersion(t, leader, sqlgen.FenceVersion)
			installEarlierVersion(t, follower, sqlgen.FenceVersion)
			// This fails any statement that would open the follower, even for a moment.
			follower.Exec(`CREATE FUNCTION public.stay_closed() RETURNS event_trigger LANGUAGE plpgsql AS $$BEGIN
				ASSERT EXISTS (SELECT FROM pg_proc WHERE proname ^@ 'switchover_' AND strpos(prosrc, 'RAISE read_only_sql_transaction') > 0);
				ASSERT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = 'public.t'::regclass AND tgname ^@ 'switchover_' AND tgenabled <> 'D');
				END$$; CREATE EVENT TRIGGER stay_closed ON ddl_command_end EXECUTE FUNCTION public.stay_closed()`)

			p.Run("plan").Says(primary+": upgrade the fence's function (open)", otherSide(primary)+": upgrade the fence's function (closed)",
				"publisher: upgrade the event trigger", "subscriber: upgrade the event trigger")
			p.WithPublisher(acctest.PasswordsWaived, "show_sql = true").Plan().Plans(switchoverUpdate).Says(versionLine(sqlgen.FenceVersion))
			p.WithPublisher(acctest.PasswordsWaived).Apply().Quiet().Plans(switchoverUpdate)
			p.HasPrimary(primary).Settled()

			follower.Exec("DROP FUNCTION public.stay_closed CASCADE")
			acctest.Equal(t, append(leader.Strings(earlierCode), follower.Strings(earlierCode)...), nil)
			acctest.Equal(t, leader.Strings(record), leadersRecord)
			acctest.Equal(t, follower.Strings(record), followersRecord)
			p.SwitchTo(otherSide(primary))
		})
	}
}

func TestLaterVersionOfTheFenceIsLeftAlone(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	for _, side := range []string{onPublisher, onSubscriber} {
		t.Run(side, func(t *testing.T) {
			t.Parallel()
			p := acctest.NewPair(t).SwitchTo(onPublisher)
			db, _ := p.Sides(side)
			editInstalledFunctions(t, db, versionLine(sqlgen.FenceVersion), versionLine(sqlgen.FenceVersion+1))
			installed := func() []string {
				return append(p.Publisher.Strings(installedFunctions), p.DB.Strings(installedFunctions)...)
			}
			before := installed()

			message := []string{fmt.Sprintf("has version %d of its SQL", sqlgen.FenceVersion+1), "terraform init -upgrade"}
			p.Plan().Says(message...)
			p.Destroy().Fails(message...)
			p.Want(onSubscriber).Apply().Fails(message...)
			acctest.Equal(t, installed(), before)
			p.HasPrimary(onPublisher)
		})
	}
}
