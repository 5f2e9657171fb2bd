package connect

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

func TestPasswordCommand(t *testing.T) {
	script := func(text string) PasswordCommand { return PasswordCommand{"sh", "-c", text} }
	for name, test := range map[string]struct {
		command     PasswordCommand
		want, fails string
	}{
		"no shell":                {command: PasswordCommand{"echo", "$HOME; 'a' *"}, want: "$HOME; 'a' *"},
		"as Windows saves it":     {command: script(`printf '\357\273\277 pass word \r\n\r\n'`), want: " pass word "},
		"chatter":                 {command: script("echo renewing >&2; printf pass"), want: "pass"},
		"leaves an agent":         {command: script("sleep 2 & echo pass"), want: "pass"},
		"fails":                   {command: script("echo hunter2; echo vault is sealed, hunter2 >&2; exit 3"), fails: `exit status 3, and said "vault is sealed, (hidden)"`},
		"repeats its argument":    {command: PasswordCommand{"cat", "/absent/hunter2"}, fails: "(hidden)"},
		"traces a token":          {command: script("echo + token=$(printf hunter2%.0s 1 2 3 4 5 6) >&2; false"), fails: "(hidden)"},
		"prints nothing":          {command: PasswordCommand{"true"}, fails: "printed nothing"},
		"prints several lines":    {command: script("echo hunter2; echo user: x"), fails: "several lines"},
		"never stops printing":    {command: PasswordCommand{"yes", "hunter2"}, fails: "more than 65535 bytes"},
		"is not installed":        {command: PasswordCommand{"absent-program", "hunter2"}, fails: "absent-program"},
		"is written as one":       {command: PasswordCommand{"echo hunter2"}, fails: "an element of its own"},
		"is written as one, path": {command: PasswordCommand{"/bin/echo hunter2"}, fails: "an element of its own"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := test.command.password(t.Context(), nil)
			if test.fails == "" && (err != nil || got != test.want) {
				t.Errorf("got %q, %v", got, err)
			}
			if test.fails != "" && (err == nil || !strings.Contains(err.Error(), test.fails) || strings.Contains(err.Error(), "hunter2")) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestLoginIsBoundByConnectTimeout(t *testing.T) {
	server := &Server{login: PasswordCommand{"sleep", "600"}}
	err := server.logIn(context.WithoutCancel(t.Context()), &pgconn.Config{ConnectTimeout: time.Millisecond})
	if err == nil || !strings.Contains(err.Error(), "raise connect_timeout") {
		t.Errorf("got %v", err)
	}
}

func TestAzureCloud(t *testing.T) {
	for _, test := range []struct{ environment, authority, host, want string }{
		{"", "", "10.0.0.1", "https://login.microsoftonline.com/ database.windows.net"},
		{"", "", "shop.postgres.database.chinacloudapi.cn", "https://login.chinacloudapi.cn/ database.chinacloudapi.cn"},
		{"USGovernment", "", "10.0.0.1", "https://login.microsoftonline.us/ database.usgovcloudapi.net"},
		{"", "https://login.microsoftonline.us", "10.0.0.1", "https://login.microsoftonline.us database.usgovcloudapi.net"},
	} {
		t.Setenv("ARM_ENVIRONMENT", test.environment)
		t.Setenv("AZURE_AUTHORITY_HOST", test.authority)
		found, err := findAzureCloud(test.host)
		if got := found.authority + " " + found.tokenDomain; err != nil || got != test.want || found.privateAuthority {
			t.Errorf("%v: got %+v, %v", test, found, err)
		}
	}
}
