//go:build !linux && !darwin && !freebsd

package connect

import "errors"

func peerUID(int) (uint32, error) {
	return 0, errors.New("this system does not tell who is behind a socket")
}
