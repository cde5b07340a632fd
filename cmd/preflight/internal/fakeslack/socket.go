package fakeslack

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

const (
	maxSockets = 10
	pingEvery  = 5 * time.Second
	// lingerFor is how long a socket stays open after its disconnect frame.
	lingerFor = time.Second
)

// sockets is the state of Socket Mode. Frames are written under the server's lock.
type sockets struct {
	enabled    bool
	tickets    map[string]bool // addresses not yet dialled
	open       []*websocket.Conn
	others     int
	dials      int
	stormUntil time.Time
	acks       map[string]chan []byte // by envelope id
}

// EnableSocketMode has clicks delivered by socket. Call it before Env.
func (s *Server) EnableSocketMode() { s.locked(func() { s.sockets.enabled = true }) }

// DisableSocketMode switches it off in the app's settings. Sockets still open, but get no clicks.
func (s *Server) DisableSocketMode() {
	s.locked(func() {
		s.sockets.enabled = false
		s.disconnectAll("link_disabled")
	})
}

// AddListener counts one more connection in each hello, as another job's would be. It takes no clicks.
func (s *Server) AddListener() { s.locked(func() { s.sockets.others++ }) }

// Dials counts the sockets that have been opened.
func (s *Server) Dials() (n int) {
	s.locked(func() { n = s.sockets.dials })
	return n
}

// Refresh asks the client to replace its socket.
func (s *Server) Refresh() {
	s.t.Helper()
	s.AwaitListener()
	s.locked(func() { s.disconnectAll("refresh_requested") })
}

// Storm ends every socket, old or new, with too_many_websockets for a while. It returns at once.
func (s *Server) Storm(lasting time.Duration) {
	s.t.Helper()
	s.AwaitListener()
	s.locked(func() {
		s.sockets.stormUntil = time.Now().Add(lasting)
		s.disconnectAll("too_many_websockets")
	})
}

// DropSockets cuts every socket without a word.
func (s *Server) DropSockets() {
	s.locked(func() {
		for _, conn := range s.sockets.open {
			_ = conn.Close()
		}
		s.sockets.open = nil
	})
}

func (s *Server) disconnectAll(reason string) {
	for _, conn := range s.sockets.open {
		disconnect(conn, reason)
	}
	s.sockets.open = nil
}

func disconnect(conn *websocket.Conn, reason string) {
	_ = conn.WriteJSON(object{"type": "disconnect", "reason": reason})
	time.AfterFunc(lingerFor, func() { _ = conn.Close() })
}

func (s *Server) openConnection(url.Values) object {
	ticket := s.newID("ticket")
	s.sockets.tickets[ticket] = true
	answer := object{"url": "ws" + strings.TrimPrefix(s.origin, "http") + "/link/" + ticket}
	if !s.sockets.enabled {
		answer["response_metadata"] = object{"messages": []string{"[WARN] Socket Mode is not turned on."}}
	}
	return answer
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	valid := false
	s.locked(func() {
		valid = s.sockets.tickets[r.PathValue("ticket")]
		delete(s.sockets.tickets, r.PathValue("ticket"))
	})
	if !valid {
		http.Error(w, "this address has been used", http.StatusUnauthorized)
		return
	}
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	s.locked(func() { s.greet(conn) })
	defer s.locked(func() {
		s.sockets.open = slices.DeleteFunc(s.sockets.open, func(c *websocket.Conn) bool { return c == conn })
	})
	go func() {
		for conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(pingEvery)) == nil {
			time.Sleep(pingEvery)
		}
	}()
	for {
		var ack struct {
			ID      string `json:"envelope_id"`
			Payload json.RawMessage
		}
		if conn.ReadJSON(&ack) != nil {
			return
		}
		s.locked(func() {
			if waiting := s.sockets.acks[ack.ID]; waiting != nil {
				waiting <- ack.Payload
				delete(s.sockets.acks, ack.ID)
			} else {
				s.violate("envelope %q was acknowledged twice, or never sent", ack.ID)
			}
		})
	}
}

func (s *Server) greet(conn *websocket.Conn) {
	s.sockets.dials++
	count := len(s.sockets.open) + s.sockets.others + 1
	_ = conn.WriteJSON(object{
		"type": "hello", "num_connections": count,
		"connection_info": object{"app_id": App}, "debug_info": object{"approximate_connection_time": 18060},
	})
	if count > maxSockets || time.Now().Before(s.sockets.stormUntil) {
		disconnect(conn, "too_many_websockets")
		return
	}
	s.sockets.open = append(s.sockets.open, conn)
}

// sendEnvelope gives the payload to one socket, and never sends it again.
func (s *Server) sendEnvelope(payload []byte) ([]byte, error) {
	ack, err := make(chan []byte, 1), errors.New("no socket is open")
	s.locked(func() {
		if open := s.sockets.open; len(open) > 0 && s.sockets.enabled {
			id := s.newID("envelope-")
			s.sockets.acks[id] = ack
			err = open[len(open)-1].WriteJSON(object{
				"type": "interactive", "envelope_id": id, "payload": json.RawMessage(payload), "accepts_response_payload": true,
			})
		}
	})
	if err != nil {
		return nil, err
	}
	select {
	case answer := <-ack:
		return answer, nil
	case <-time.After(deadline):
		return nil, errors.New("the socket stayed silent")
	}
}
