package cloudtest

import (
	"encoding/asn1"
	"net"
)

// PostgreSQL's ldap method hands a password to another program and takes its word, as the clouds' own builds do by PAM.
// That lets it accept a token that nobody knew in advance.
type (
	bindRequest struct {
		ID   int
		Bind struct {
			Version  int
			Role     []byte
			Password []byte `asn1:"tag:0"`
		} `asn1:"application,tag:0"`
	}
	bindResponse struct {
		ID     int
		Result bindResult `asn1:"application,tag:1"`
	}
	bindResult struct {
		Code             asn1.Enumerated
		Matched, Message []byte
	}
)

const invalidCredentials = 49

// serveDirectory answers LDAP binds, and gives its port.
func (c *Cloud) serveDirectory() int {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go c.answerBind(conn)
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

// answerBind hangs up on any failure, which the server takes for a refusal.
func (c *Cloud) answerBind(conn net.Conn) {
	defer conn.Close()
	received := make([]byte, 1<<16)
	n, _ := conn.Read(received)
	var request bindRequest
	if _, err := asn1.Unmarshal(received[:n], &request); err != nil {
		return
	}
	response := bindResponse{ID: request.ID}
	if !c.admits(string(request.Bind.Role), string(request.Bind.Password)) {
		response.Result.Code = invalidCredentials
	}
	encoded, _ := asn1.Marshal(response)
	_, _ = conn.Write(encoded)
	_, _ = conn.Read(received) // The goodbye.
}
