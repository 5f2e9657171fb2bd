package connect

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// PasswordCommand is a program that prints the password, and its arguments.
type PasswordCommand []string

// Argument names the provider argument that turns this login on.
func (PasswordCommand) Argument() string { return "password_command" }

func (PasswordCommand) ifRefused() string {
	return "check that it prints the password of this username, and nothing else"
}

// longestPassword is the most that a server reads.
const longestPassword = 65535

func (c PasswordCommand) password(ctx context.Context, _ *pgconn.Config) (string, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	output, stderr := &firstBytes{whenFull: stop}, &firstBytes{whenFull: func() {}}
	command := exec.CommandContext(ctx, expandHome(c[0]), c[1:]...)
	command.Stdout, command.Stderr = output, stderr
	// The program may start a background process that keeps its output open.
	command.WaitDelay = 200 * time.Millisecond

	// The arguments may hold a secret, also when they were all written as one string.
	program, _, _ := strings.Cut(c[0], " ")
	if err := command.Start(); err != nil {
		withoutArguments := strings.NewReplacer(strconv.Quote(c[0]), program, expandHome(c[0]), program)
		return "", advise(fmt.Errorf("password_command cannot start: %s", withoutArguments.Replace(err.Error())),
			"install the program where Terraform runs, and give it and each argument as an element of its own, since no shell splits them")
	}
	err := command.Wait()
	password := strings.TrimRight(strings.TrimPrefix(string(output.kept), "\ufeff"), "\r\n")
	switch {
	case len(output.kept) > longestPassword:
		err = fmt.Errorf("it printed more than %d bytes", longestPassword)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
	case password == "":
		err = errors.New("it printed nothing")
	case strings.ContainsAny(password, "\n\x00"):
		err = errors.New("it printed several lines, or a NUL byte as UTF-16 has")
	default:
		return password, nil
	}
	if said := c.stderrTail(string(stderr.kept), password); said != "" {
		err = fmt.Errorf("%w, and said %q", err, said)
	}
	return "", advise(fmt.Errorf("password_command (%s) failed: %w", program, err), "it must print only the password, in UTF-8, and exit with status 0")
}

// stderrTail returns the end of the program's standard error, with its arguments and its standard output hidden.
func (c PasswordCommand) stderrTail(stderr, output string) string {
	const shortestSecret, mostShown = 6, 1000
	if stderr == "" {
		return ""
	}
	secrets := slices.Concat(strings.Fields(output), c[1:])
	secrets = slices.DeleteFunc(secrets, func(text string) bool { return len(text) < shortestSecret })
	said := withoutSecrets(stderr, secrets...)
	return said[max(0, len(said)-mostShown):]
}

// firstBytes keeps one byte more than a password may have, and drops the rest.
type firstBytes struct {
	kept     []byte
	whenFull func()
}

func (f *firstBytes) Write(data []byte) (int, error) {
	room := longestPassword + 1 - len(f.kept)
	f.kept = append(f.kept, data[:min(room, len(data))]...)
	if len(f.kept) > longestPassword {
		f.whenFull()
	}
	return len(data), nil
}
