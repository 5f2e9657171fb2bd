package provider_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-postgresql/internal/provider"
)

func validateProvider(t *testing.T, given arguments) []*tfprotov6.Diagnostic {
	t.Helper()
	request := &tfprotov6.ValidateProviderConfigRequest{Config: encodeBlock(t, readSchemas(t).Provider, given)}
	response, err := provider.New("test").Server().ValidateProviderConfig(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return response.Diagnostics
}

func TestValidProviderBlocks(t *testing.T) {
	for name, given := range map[string]arguments{
		"empty":   nil,
		"unknown": {"host": unknownText, "sslmode": unknownText, "lock_timeout": unknownText, "waive": setOf(unknownText)},
		"least": {
			"port": number(1), "connect_timeout": number(0), "max_connections": number(1), "min_pg_version": number(14),
			"lock_timeout": text("1ms"), "lock_retry_for": text("0s"), "sslmode": text(""),
		},
		"most": {
			"port": number(65535), "max_connections": number(99999), "lock_timeout": text("24h"),
			"sslmode": text("Verify-Full"), "waive": setOf(text("stale-plan:p")),
		},
	} {
		t.Run(name, func(t *testing.T) { wantEqual(t, validateProvider(t, given), nil) })
	}
}

func TestInvalidProviderArguments(t *testing.T) {
	for _, test := range []struct {
		argument string
		value    tftypes.Value
		want     string
	}{
		{"port", number(0), "0 is out of range; use a whole number from 1 to 65535"},
		{"port", number(65536), "65536 is out of range"},
		{"connect_timeout", number(-2), "-2 is out of range"},
		{"max_connections", number(-2), "-2 is out of range"},
		{"min_pg_version", number(13), "from 14 to 99"},
		{"sslmode", text("on"), `use one of "disable", "allow", "prefer", "require", "verify-ca", "verify-full"`},
		{"lock_timeout", text("5"), "a duration with its unit"},
		{"lock_timeout", text("0s"), "use a duration from 1ms to 24h"},
		{"lock_retry_for", text("25h"), "use a duration from 0s to 24h"},
		{"database", text("a\x00b"), "cannot store a NUL character"},
		{"managed_schemas", setOf(text("")), "name cannot be empty"},
		{"waive", setOf(text("stale-plans")), "did you mean `stale-plan`?"},
	} {
		t.Run(test.argument, func(t *testing.T) {
			diagnostics := validateProvider(t, arguments{test.argument: test.value})
			wantEqual(t, len(diagnostics), 1)
			got := diagnostics[0]
			wantEqual(t, got.Severity, tfprotov6.DiagnosticSeverityError)
			wantEqual(t, got.Summary, "Invalid "+test.argument)
			wantEqual(t, got.Attribute, tftypes.NewAttributePath().WithAttributeName(test.argument))
			if !strings.Contains(got.Detail, test.want) {
				t.Errorf("%q is not in %q", test.want, got.Detail)
			}
		})
	}
}

func TestProviderErrorsShowNoSecret(t *testing.T) {
	for argument, value := range map[string]string{
		"password":          "hunter2\x00",
		"connection_string": "password='hunter2",
		"host":              "app:hunter2@127.0.0.1",
		"sslmode":           "require password=hunter2",
		"username":          "app password=hunter2",
	} {
		t.Run(argument, func(t *testing.T) {
			diagnostics := validateProvider(t, arguments{argument: text(value)})
			wantEqual(t, len(diagnostics), 1)
			got := diagnostics[0]
			wantEqual(t, got.Summary, "Invalid "+argument)
			if got.Attribute != nil || strings.Contains(got.Detail, "hunter2") {
				t.Errorf("the error points at %v and says %q", got.Attribute, got.Detail)
			}
		})
	}
}
