package connect

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// serviceParams reads the service that params or PGSERVICE names, from the first file that has it.
func serviceParams(params Params) (Params, error) {
	name := cmp.Or(params["service"], os.Getenv("PGSERVICE"))
	if name == "" {
		return Params{}, nil
	}
	paths := serviceFiles(params)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read the service file for service %q: %w", name, err)
		}
		service, err := parseService(decodeText(content), name)
		if err != nil {
			return nil, fmt.Errorf("service %q in %s: %w", name, path, err)
		}
		if service != nil {
			return service, nil
		}
	}
	const remedy = "define it in ~/.pg_service.conf or the file that PGSERVICEFILE names, " +
		"or set PGSYSCONFDIR to the directory of the system's pg_service.conf (pg_config --sysconfdir)"
	if len(paths) == 0 {
		return nil, fmt.Errorf("there is no service file for service %q; %s", name, remedy)
	}
	return nil, fmt.Errorf("%s has no service %q; %s", strings.Join(paths, " or "), name, remedy)
}

// serviceFiles lists the user's service file and then the system's. Only a file that servicefile or PGSERVICEFILE names must exist.
func serviceFiles(params Params) []string {
	paths := []string{cmp.Or(
		params["servicefile"],
		os.Getenv("PGSERVICEFILE"),
		existing(userFile(".pg_service.conf", ".pg_service.conf")),
		existing(expandHome("~/.pg_service.conf")), // On Windows this is a second place.
	)}
	if dir := os.Getenv("PGSYSCONFDIR"); dir != "" {
		paths = append(paths, existing(filepath.Join(dir, "pg_service.conf")))
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

var serviceSetting = ir.LazyRegexp(`^([\w.]+)\s*=\s*(.*)$`)

// parseService gives nil if the text lacks the service. As in libpq, other sections may hold anything, and the first
// section of a name and the first value of a keyword count. No error quotes a line, which may hold a password.
func parseService(text, name string) (Params, error) {
	var service Params
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if service == nil {
			if strings.HasPrefix(line, "["+name+"]") {
				service = Params{}
			}
			continue
		}
		if strings.HasPrefix(line, "[") {
			break
		}
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		keyword, value, err := parseServiceLine(line)
		if err != nil {
			return nil, fmt.Errorf("line %d %w", i+1, err)
		}
		if _, set := service[keyword]; !set {
			service[keyword] = value
		}
	}
	return service, nil
}

func parseServiceLine(line string) (keyword, value string, err error) {
	match := serviceSetting().FindStringSubmatch(line)
	switch {
	case strings.HasPrefix(line, "ldap://"):
		return "", "", errors.New("is an LDAP lookup, which the provider does not support; write the settings themselves")
	case match == nil:
		return "", "", errors.New("is not a setting; write keyword=value, or start a comment with #")
	case match[1] == "service":
		return "", "", errors.New("names another service, and services do not nest; copy that one's settings")
	case match[1] == "requiressl":
		return "", "", errors.New("sets requiressl, which a service cannot; set sslmode")
	case match[1] == "database":
		return "dbname", match[2], nil
	}
	return match[1], match[2], nil
}

const emptyService = "empty"

// writeEmptyService makes a file that defines emptyService. The caller removes it.
func writeEmptyService() (path string, err error) {
	file, err := os.CreateTemp("", "pg_service")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString("[" + emptyService + "]\n")
	if err := errors.Join(err, file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}
