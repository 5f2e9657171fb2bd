package ir_test

import (
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestHoldsSecret(t *testing.T) {
	for text, want := range map[string]bool{
		`dblink('postgresql://app:sesame@far/shop')`:                     true,
		`E'host=far\npassword=sesame'`:                                   true,
		`EXECUTE FUNCTION hook('{"x-api-key": "0123456789"}')`:           true,
		`"jsonb_build_object"('apikey'::"text", 'abcdef123456'::"text")`: true,
		`"public"."pgp_sym_decrypt"("card", 'sesame'::"text")`:           true,
		`E'RETURN hmac(lower(a), ''sesame'', ''sha256'');'`:              true,
		`DECLARE api_key varchar(40) := 'open-sesame';`:                  true,
		`E'DECLARE\n  v_secret text = ''open-sesame'';'`:                 true,
		`password text := 'abc';`:                                        true,
		`secret := 'open sesame';`:                                       true,
		`token CONSTANT text DEFAULT 'open-sesame'`:                      true,
		`WHERE token = '' OR token_kind = 'a'`:                           false,
		`pgp_sym_encrypt(card, current_setting('app.key'))`:              false,
		`hmac(body, key, 'sha256')`:                                      false,
		`jsonb_build_object('token', token)`:                             false,
		`CREATE INDEX by_token ON users (reset_password_token)`:          false,
	} {
		if ir.HoldsSecret(text) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}
