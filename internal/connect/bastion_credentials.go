package connect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// offerCredentials adds the bastion's keys and password to config. It reads them again for each SSH connection, since a
// certificate may be short-lived.
func (b Bastion) offerCredentials(ctx context.Context, config *ssh.ClientConfig) (closeAgent func(), err error) {
	signers, err := b.keySigners()
	if err != nil {
		return nil, err
	}
	closeAgent = func() {}
	if b.Agent {
		var held []ssh.Signer
		held, closeAgent, err = agentSigners(ctx)
		if err != nil && signers == nil && b.Password == "" {
			return nil, advise(fmt.Errorf("the bastion's login needs an SSH agent: %w", err),
				"start one and add your key, or give the bastion a private_key or a password")
		}
		signers = append(signers, held...)
	}
	// The library tries each method once, so all keys go into one.
	config.Auth = []ssh.AuthMethod{ssh.PublicKeys(signers...)}
	if b.Password != "" {
		// A server that checks passwords with PAM asks for them by keyboard-interactive authentication.
		answer := func(_, _ string, questions []string, _ []bool) ([]string, error) {
			return slices.Repeat([]string{b.Password}, len(questions)), nil
		}
		config.Auth = append(config.Auth, ssh.Password(b.Password), ssh.KeyboardInteractive(answer))
	}
	return closeAgent, nil
}

func agentSigners(ctx context.Context) (signers []ssh.Signer, closeAgent func(), err error) {
	socket := os.Getenv("SSH_AUTH_SOCK")
	if socket == "" {
		return nil, func() {}, errors.New("SSH_AUTH_SOCK is not set")
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, func() {}, err
	}
	// An agent may block until the user confirms, so its connection is closed when ctx ends.
	context.AfterFunc(ctx, func() { conn.Close() })
	signers, err = agent.NewClient(conn).Signers()
	return signers, func() { conn.Close() }, err
}

func (b Bastion) keySigners() ([]ssh.Signer, error) {
	if b.PrivateKey == "" {
		return nil, nil
	}
	key, err := b.privateKey()
	if err != nil {
		return nil, advise(err, "give the whole text of an OpenSSH or PEM private key, or its path, and the passphrase if it has one")
	}
	if b.Certificate == "" {
		return []ssh.Signer{key}, nil
	}
	certified, err := b.certify(key)
	if err != nil {
		return nil, advise(err, "give the text or the path of that key's -cert.pub file")
	}
	return []ssh.Signer{certified, key}, nil
}

func (b Bastion) privateKey() (key ssh.Signer, err error) {
	text := b.PrivateKey
	if !strings.Contains(text, "-----BEGIN") {
		text, err = readSecretFile("the bastion's private_key", text)
		if err != nil {
			return nil, err
		}
	}
	block := []byte(cleanPEM(text))
	key, err = ssh.ParsePrivateKey(block)
	if _, encrypted := errors.AsType[*ssh.PassphraseMissingError](err); encrypted && b.Passphrase != "" {
		key, err = ssh.ParsePrivateKeyWithPassphrase(block, []byte(b.Passphrase))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the bastion's private_key: %w", err)
	}
	return key, nil
}

func (b Bastion) certify(key ssh.Signer) (certified ssh.Signer, err error) {
	text := trimText(b.Certificate)
	if !strings.Contains(text, " AAAA") {
		text, err = readSecretFile("the bastion's certificate", text)
		if err != nil {
			return nil, err
		}
	}
	public, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(text)) // What does not parse is no certificate either.
	certificate, ok := public.(*ssh.Certificate)
	if !ok || !bytes.Equal(certificate.Key.Marshal(), key.PublicKey().Marshal()) {
		return nil, errors.New("the bastion's certificate is not an SSH certificate for its private_key")
	}
	return ssh.NewCertSigner(certificate, key)
}
