package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
)

func TestRetypeNamesAMissingGrantOnTheSchema(t *testing.T) {
	acctest.NeedsTerraform(t, 14)
	t.Parallel()
	f := acctest.NewFixture(t, "CREATE SCHEMA closed; CREATE TABLE closed.t (id int PRIMARY KEY)")
	owner := f.DB.NewRole("")
	f.DB.Exec("ALTER TABLE closed.t OWNER TO " + owner.User)
	f.ProviderAt(owner)
	const columnType = "SELECT atttypid::regtype::text FROM pg_attribute WHERE attrelid = 'closed.t'::regclass AND attname = 'id'"

	retype(f, "closed.t", "id", "bigint").Warns("missing-privilege", "lacks USAGE on schema closed").Fails("GRANT USAGE")
	acctest.Equal(t, f.DB.Strings(columnType), []string{"integer"})

	f.DB.Exec("GRANT USAGE ON SCHEMA closed TO " + owner.User)
	retype(f, "closed.t", "id", "bigint").Quiet()
	acctest.Equal(t, f.DB.Strings(columnType), []string{"bigint"})
}
