package tfcli

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Severity is the level of a diagnostic.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Action is what a plan does to a resource.
type Action string

// The actions. Import and Move stand only for a resource that is otherwise unchanged.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
	Read    Action = "read"
	Import  Action = "import"
	Move    Action = "move"
)

// Diagnostic is an error or a warning. Without -json only Severity, Summary and Detail are known.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Summary  string   `json:"summary"`
	Detail   string   `json:"detail"`
	Address  string   `json:"address"`
	// Snippet holds the lines of configuration that it points at.
	Snippet struct {
		Code string `json:"code"`
	} `json:"snippet"`
}

func (d Diagnostic) String() string {
	return fmt.Sprintf("%s: %s\n  at %s %s\n%s", d.Severity, d.Summary, d.Address, strings.TrimSpace(d.Snippet.Code), d.Detail)
}

// Result is what a command did.
type Result struct {
	Args []string
	// ExitCode is -1 if a signal ended the command.
	ExitCode       int
	Stdout, Stderr string
	Diagnostics    []Diagnostic

	// The rest needs -json.

	// Changes holds the planned action for each resource that has one.
	Changes map[string]Action
	// Outputs holds the root module's outputs after an apply, as JSON.
	Outputs map[string]json.RawMessage

	messages []string
}

// Succeeded turns a command's failure into an error, for callers that expect none.
func Succeeded(r *Result, err error) (*Result, error) {
	if err == nil && r.ExitCode != 0 {
		err = fmt.Errorf("%s", r)
	}
	return r, err
}

// Text is the command's output for a person to read.
func (r *Result) Text() string {
	if r.messages == nil {
		return r.Stdout + r.Stderr
	}
	return strings.Join(r.messages, "\n") + "\n" + r.Stderr
}

func (r *Result) String() string {
	return fmt.Sprintf("terraform %s: exit code %d\n%s", strings.Join(r.Args, " "), r.ExitCode, r.Text())
}

var crashNotice = regexp.MustCompile(`plugin crashed!|(TERRAFORM|OPENTOFU) CRASH`)

// crash gives an error if Terraform or a provider panicked, which no caller may take for an ordinary failure.
func (r *Result) crash() error {
	if crashNotice.MatchString(r.Stderr) {
		return fmt.Errorf("a crash in %s", r)
	}
	return nil
}

// event is a line of the machine-readable output, or the whole output of validate.
type event struct {
	Type        string       `json:"type"`
	Message     string       `json:"@message"`
	Diagnostic  *Diagnostic  `json:"diagnostic"`
	Diagnostics []Diagnostic `json:"diagnostics"`
	Change      struct {
		Action   Action `json:"action"`
		Resource struct {
			Addr string `json:"addr"`
		} `json:"resource"`
	} `json:"change"`
	Outputs map[string]struct {
		Value json.RawMessage `json:"value"`
	} `json:"outputs"`
}

func (r *Result) parse() error {
	r.Changes, r.Outputs = map[string]Action{}, map[string]json.RawMessage{}
	r.parseText(r.Stderr)
	if !slices.Contains(r.Args, "-json") {
		r.parseText(r.Stdout)
		return nil
	}
	switch r.Args[0] {
	case "validate":
		return r.parseEvent(r.Stdout)
	case "plan", "apply", "destroy", "refresh", "query":
		for line := range strings.Lines(r.Stdout) {
			// Terraform answers an interrupt in plain text, and a kill can cut a line short.
			if !strings.HasPrefix(line, "{") || !strings.HasSuffix(line, "\n") {
				r.messages = append(r.messages, strings.TrimSpace(line))
			} else if err := r.parseEvent(line); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Result) parseEvent(text string) error {
	var e event
	if err := json.Unmarshal([]byte(text), &e); err != nil {
		return fmt.Errorf("reading Terraform's output: %w\n%s%s", err, text, r.Stderr)
	}
	if e.Diagnostic != nil {
		e.Diagnostics = append(e.Diagnostics, *e.Diagnostic)
	} else {
		r.messages = append(r.messages, e.Message)
	}
	for _, d := range e.Diagnostics {
		r.Diagnostics = append(r.Diagnostics, d)
		r.messages = append(r.messages, d.String())
	}
	if e.Type == "planned_change" && e.Change.Action != "noop" {
		r.Changes[e.Change.Resource.Addr] = e.Change.Action
	}
	for name, output := range e.Outputs {
		if output.Value != nil {
			r.Outputs[name] = output.Value
		}
	}
	return nil
}

var diagnosticHeading = regexp.MustCompile(`(?m)^(Error|Warning): (.*)$`)

// parseText reads the output of -no-color, for commands such as import that have no -json.
func (r *Result) parseText(text string) {
	details := diagnosticHeading.Split(text, -1)
	for i, heading := range diagnosticHeading.FindAllStringSubmatch(text, -1) {
		r.Diagnostics = append(r.Diagnostics, Diagnostic{
			Severity: Severity(strings.ToLower(heading[1])),
			Summary:  heading[2],
			Detail:   strings.TrimSpace(details[i+1]),
		})
	}
}
