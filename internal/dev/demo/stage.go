package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
	"terraform-provider-postgresql/internal/ir"
)

// stage is the servers and the workspace. Each of its actions prints what it does and what came of it.
type stage struct {
	out                   io.Writer
	publisher, subscriber side
	servers               []*pgtest.Server
	tf                    *tfcli.Workspace
}

// side is one end of the replication.
type side struct {
	*pgtest.Database
	prompt string
}

func readExample(name string) (string, error) {
	root, err := tfcli.ModuleRoot()
	if err != nil {
		return "", err
	}
	text, err := os.ReadFile(filepath.Join(root, "examples", name))
	return string(text), err
}

func (s *stage) startSide(prompt string) (side, error) {
	server, err := pgtest.Start(pgtest.Options{})
	if err != nil {
		return side{}, err
	}
	s.servers = append(s.servers, server)
	if major := ir.Major(server.Major()); !major.Has(ir.RowFilters) {
		return side{}, fmt.Errorf("row filters need PostgreSQL %d, and this is %d; unset PGREPL_PG_BIN and run `make demo`", ir.RowFilters.Since, major)
	}
	database, err := server.CreateDatabase("shop")
	s.show(fmt.Sprintf("%s: PostgreSQL %d on port %d, with an empty database", prompt, server.Major(), server.Port))
	return side{database, prompt}, err
}

func (s *stage) openWorkspace() error {
	provider, err := tfcli.Provider()
	if err != nil {
		return err
	}
	s.tf, err = tfcli.New(provider)
	if err != nil {
		return err
	}
	s.tf.Env = append(s.tf.Env, "TF_CLI_ARGS=-no-color",
		"TF_VAR_publisher="+s.publisher.Endpoint().ConnInfo(), "TF_VAR_subscriber="+s.subscriber.Endpoint().ConnInfo())
	for from, to := range map[string]string{"replication/providers.tf": "versions.tf", "replication/main.tf": "main.tf"} {
		text, err := readExample(from)
		if err != nil {
			return err
		}
		if err := s.tf.Write(to, text); err != nil {
			return err
		}
	}
	s.show(fmt.Sprintf("%s, with the provider built from this checkout", s.tf.CLI))
	return nil
}

func (s *stage) close() {
	for _, server := range s.servers {
		server.Stop()
	}
	if s.tf != nil {
		s.tf.Close()
	}
}

func (s *stage) show(text string) {
	for line := range strings.Lines(strings.TrimRight(text, "\n") + "\n") {
		fmt.Fprintln(s.out, strings.TrimRight("    "+line, " \n"))
	}
}

// terraform runs a command that must end with the exit code, and prints the parts of its output that match.
func (s *stage) terraform(ctx context.Context, command string, exitCode int, excerpt *regexp.Regexp) error {
	s.show("\n$ " + filepath.Base(s.tf.CLI.Path) + " " + command)
	process, err := s.tf.Start(strings.Fields(command)...)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, process.Kill)()
	result, err := process.Wait()
	if err != nil {
		return err
	}
	parts := excerpt.FindAllString(result.Text(), -1)
	if result.ExitCode != exitCode || parts == nil {
		return fmt.Errorf("expected exit code %d and output that matches %s, but got %s", exitCode, excerpt, result)
	}
	s.show(strings.Join(parts, "\n"))
	return nil
}

// edit replaces one piece of a file.
func (s *stage) edit(name, from, to string) error {
	text, err := s.tf.Read(name)
	if err != nil {
		return err
	}
	if strings.Count(text, from) != 1 {
		return fmt.Errorf("%s does not hold %q once", name, from)
	}
	s.show("\n- " + strings.ReplaceAll(from, "\n", "\n- "))
	if to != "" {
		s.show("+ " + strings.ReplaceAll(to, "\n", "\n+ "))
	}
	return s.tf.Write(name, strings.Replace(text, from, to, 1))
}

// add writes a further file of configuration.
func (s *stage) add(name, text string) error {
	s.show("\n+ " + strings.ReplaceAll(text, "\n", "\n+ "))
	return s.tf.Write(name, text+"\n")
}

func (s *stage) exec(on side, sql string) error {
	s.show("\n" + on.prompt + "=# " + sql + ";")
	return on.TryExec(sql)
}

// refused runs a statement that the server must refuse with the text.
func (s *stage) refused(on side, sql, text string) error {
	err := s.exec(on, sql)
	if err == nil || !strings.Contains(err.Error(), text) {
		return errors.Join(fmt.Errorf("the %s did not answer %q", on.prompt, text), err)
	}
	s.show(strings.SplitN(err.Error(), "\n", 2)[0])
	return nil
}

// query waits for a query to give the expected rows, since replication takes a moment, and prints what it gave.
func (s *stage) query(ctx context.Context, on side, sql string, want ...string) error {
	s.show("\n" + on.prompt + "=# " + sql + ";")
	var rows []string
	err := pgtest.Wait(func() (err error) {
		rows, err = on.TryStrings(sql)
		if ctx.Err() != nil {
			return nil
		} else if err == nil && !slices.Equal(rows, want) {
			return fmt.Errorf("the %s has %q, not %q", on.prompt, rows, want)
		}
		return err
	})
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(s.out, 0, 0, 1, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, "     "+strings.ReplaceAll(row, "|", "\t| "))
	}
	return table.Flush()
}
