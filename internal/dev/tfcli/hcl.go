package tfcli

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

// Quote writes any text as an HCL string.
func Quote(text string) string {
	return `"` + strings.NewReplacer(
		`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "${", "$${", "%{", "%%{").Replace(text) + `"`
}

// List writes texts as an HCL list.
func List(texts ...string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// RequiredProviders writes the terraform block that maps local names to source addresses.
func RequiredProviders(sources map[string]string) string {
	var entries strings.Builder
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		fmt.Fprintf(&entries, "    %s = { source = %q }\n", name, sources[name])
	}
	return "terraform {\n  required_providers {\n" + entries.String() + "  }\n}\n"
}

// ProviderBlock writes a provider block, for ours or cyrilgdn/postgresql, that logs in at the endpoint without TLS.
// Each further argument is one line such as `role = "app"`, and replaces the endpoint's argument of that name.
func ProviderBlock(localName string, e pgtest.Endpoint, arguments ...string) string {
	values := map[string]string{
		"host": Quote(e.Host), "port": strconv.Itoa(e.Port), "database": Quote(e.Database),
		"username": Quote(e.User), "password": Quote(e.Password), "sslmode": `"disable"`,
	}
	for _, argument := range arguments {
		name, value, _ := strings.Cut(argument, "=")
		values[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	var body strings.Builder
	for _, name := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(&body, "  %s = %s\n", name, values[name])
	}
	return fmt.Sprintf("provider %q {\n%s}\n", localName, body.String())
}

// MirrorOnly writes a CLI configuration under which providers come from one folder, and never from a registry.
func MirrorOnly(folder string) string {
	return fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %s\n  }\n}\n", Quote(folder))
}
