package tfcli

import (
	"bytes"
	"errors"
	"os/exec"
	"sync/atomic"
	"syscall"
)

// Process is a command that is running in the background.
type Process struct {
	cmd    *exec.Cmd
	done   chan struct{}
	result *Result
	err    error
	// signalled is set once the providers have had a signal, after which they must end by themselves.
	signalled atomic.Bool
}

// Run runs any command to its end. A command that fails gives its exit code in the result, and no error.
// A crash of Terraform or of a provider is an error, and so is a data race in a provider.
func (w *Workspace) Run(args ...string) (*Result, error) {
	p, err := w.start(args, false)
	if err != nil {
		return nil, err
	}
	return p.Wait()
}

// Start runs a command in the background.
func (w *Workspace) Start(args ...string) (*Process, error) { return w.start(args, true) }

func (w *Workspace) start(args []string, ownGroup bool) (*Process, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(w.CLI.Path, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.Dir, w.Env, &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: ownGroup}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		err := cmd.Wait()
		if ownGroup && !p.signalled.Load() {
			// A provider does not notice that Terraform was killed, and would run for ever.
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		}
		if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
			p.err = err
			return
		}
		p.result = &Result{Args: args, ExitCode: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
		p.err = errors.Join(p.result.parse(), p.result.crash(), w.DataRaces())
	}()
	return p, nil
}

// Interrupt does what Ctrl-C does.
func (p *Process) Interrupt() { _ = p.cmd.Process.Signal(syscall.SIGINT) }

// SignalGroup sends a signal to Terraform and its providers, as a cancelled job or a closed terminal does.
func (p *Process) SignalGroup(signal syscall.Signal) {
	p.signalled.Store(true)
	_ = syscall.Kill(-p.cmd.Process.Pid, signal) // They may have ended.
}

// Kill ends Terraform and its providers at once, as the loss of a runner does.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.done
}

// Exited tells whether the command has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait gives the result once the command has ended.
func (p *Process) Wait() (*Result, error) {
	<-p.done
	return p.result, p.err
}
