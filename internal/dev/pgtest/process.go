package pgtest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// scratch is the directory that holds everything this process puts on disk.
//
// A deferred call does not run when the process is killed or a test times out, so a shell removes the directory
// instead. It waits for the end of a pipe that this process and every server hold open.
type scratch struct {
	dir  string
	pipe *os.File
}

var processScratch = sync.OnceValues(func() (*scratch, error) {
	s := &scratch{}
	var err error
	parent := os.TempDir()
	// Root's TMPDIR may be closed to others, and a socket's whole path must fit in 104 bytes.
	if os.Geteuid() == 0 || len(parent) > 50 {
		parent = "/tmp"
	}
	s.dir, err = os.MkdirTemp(parent, "pgtest")
	if err != nil {
		return nil, err
	}
	janitor := exec.Command("/bin/sh", "-c", `read -r _; rm -rf "$0" || { sleep 2; rm -rf "$0"; }`, s.dir)
	s.pipe, err = startDetached(janitor)
	if err != nil {
		return nil, err
	}
	return s, os.Chmod(s.dir, 0o711)
})

func accountOf(name string) (*syscall.Credential, error) {
	account, err := user.Lookup(name)
	if err != nil {
		return nil, fmt.Errorf("a test server does not run as root, and there is no user to run it as: %w", err)
	}
	// macOS numbers nobody -2.
	uid, err := strconv.ParseInt(account.Uid, 10, 64)
	if err != nil {
		return nil, err
	}
	gid, err := strconv.ParseInt(account.Gid, 10, 64)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, err
}

// startDetached starts cmd out of reach of signals sent to our process group, and returns its standard input.
func startDetached(cmd *exec.Cmd) (*os.File, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer read.Close()
	cmd.Stdin = read
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
	if err := cmd.Start(); err != nil {
		write.Close()
		return nil, err
	}
	return write, nil
}

// TempDir makes a private directory that is removed when this process ends, however it ends.
func TempDir(prefix string) (string, error) {
	s, err := processScratch()
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(s.dir, prefix)
}

// home is a private directory of the user that runs the servers.
type home struct {
	dir     string
	scratch *scratch
	// account runs the servers when we are root, whom PostgreSQL and PgBouncer refuse. Otherwise it is nil.
	account *syscall.Credential
}

func newHome() (home, error) { return newHomeOf("nobody") }

// newHomeOf is for that user if we are root, and otherwise for ourselves.
func newHomeOf(name string) (home, error) {
	s, err := processScratch()
	if err != nil {
		return home{}, err
	}
	h := home{scratch: s}
	if os.Geteuid() == 0 {
		h.account, err = accountOf(name)
		if err != nil {
			return home{}, err
		}
	}
	h.dir, err = os.MkdirTemp(s.dir, "")
	if err != nil {
		return home{}, err
	}
	return h, h.own(h.dir)
}

func (h home) path(name string) string { return filepath.Join(h.dir, name) }

func (h home) own(path string) error {
	if account := h.account; account != nil {
		return os.Chown(path, int(account.Uid), int(account.Gid))
	}
	return nil
}

func (h home) write(files map[string]string) error {
	for name, text := range files {
		if err := os.WriteFile(h.path(name), []byte(text), 0o600); err != nil {
			return err
		}
		if err := h.own(h.path(name)); err != nil {
			return err
		}
	}
	return nil
}

// command leaves out the caller's environment, whose PG* variables could point it at another server.
func (h home) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = h.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + h.dir, "LC_ALL=C", "TZ=UTC"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: h.account}
	return cmd
}

func (h home) run(program string, args ...string) (string, error) {
	cmd := h.command(program, args...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return string(out), nil
}

func (h home) log() string {
	text, err := os.ReadFile(h.path("log"))
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// daemon is a server process that cannot outlive this one.
type daemon struct {
	lifeline *os.File
	exited   chan struct{}
}

// supervise turns into the server, and leaves behind a shell that signals it when standard input ends without a line.
const supervise = `exec 4<&0; (read -r _ <&4 || kill -s "$0" $$) & exec "$@" </dev/null 4<&-`

// launch starts a server and waits until ready succeeds. The signal is the one that stops it at once.
func (h home) launch(ready func() error, signal string, command ...string) (*daemon, error) {
	log, err := os.OpenFile(h.path("log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := h.command("/bin/sh", append([]string{"-c", supervise, signal}, command...)...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.ExtraFiles = []*os.File{h.scratch.pipe}
	d := &daemon{exited: make(chan struct{})}
	d.lifeline, err = startDetached(cmd)
	if err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait()
		_, _ = d.lifeline.WriteString("\n")
		close(d.exited)
	}()

	for deadline := time.Now().Add(patience); ; {
		err = ready()
		if err == nil {
			return d, nil
		}
		select {
		case <-d.exited:
		case <-time.After(10 * time.Millisecond):
			if time.Now().Before(deadline) {
				continue
			}
		}
		d.stop()
		return nil, fmt.Errorf("%s did not start: %w\n%s", command[0], err, h.log())
	}
}

func (d *daemon) stop() {
	d.lifeline.Close()
	<-d.exited
}

// givenPorts holds the ports that this process has handed out. One that looks free may be that of a server which is to start again.
var givenPorts sync.Map

// onFreePort calls start with a port that was free a moment ago, and again if another process took it first.
//
// The ports lie below those that the kernel gives to outgoing connections, so that a stopped server gets its own back.
func onFreePort(start func(port int) error) error {
	var err error
	for range 100 {
		port := 15000 + rand.IntN(17000)
		if _, given := givenPorts.LoadOrStore(port, struct{}{}); given {
			err = fmt.Errorf("port %d has been handed out already", port)
			continue
		}
		var listener net.Listener
		listener, err = net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(port)))
		if err != nil {
			continue
		}
		listener.Close()
		err = start(port)
		if !isPortClash(err) {
			break
		}
	}
	return err
}

func isPortClash(err error) bool {
	return err != nil && strings.Contains(err.Error(), "Address already in use")
}
