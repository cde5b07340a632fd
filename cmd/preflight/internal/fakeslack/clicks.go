package fakeslack

import (
	"cmp"
	"encoding/json"
	"errors"
	"net"
	"net/url"
	"slices"
	"time"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// deadline is how long an app has to acknowledge a payload, and to use its trigger id.
const deadline = 3 * time.Second

// A Click is one press of a button.
type Click struct {
	// Payload is the block_actions JSON.
	Payload []byte

	user      string
	at        time.Time
	responses int
	modal     *Modal
}

// A Modal is a dialog that a click opened.
type Modal struct {
	Shown string
	Live  []string

	user   string
	view   object
	inputs []input
}

// Click presses a button of m as it stood then, as a screen that is out of date would.
// It returns once the app has acknowledged it.
func (s *Server) Click(m Message, user, label string) *Click {
	s.t.Helper()
	s.AwaitListener()
	click := s.NewClick(m, user, label)
	s.Deliver(click.Payload)
	return click
}

// AwaitListener waits until a click could reach the app.
func (s *Server) AwaitListener() {
	s.t.Helper()
	testkit.Eventually(s.t, "the app is listening", func() bool {
		var bySocket, open bool
		var address string
		s.locked(func() { bySocket, open, address = s.sockets.enabled, len(s.sockets.open) > 0, s.requestURL })
		if bySocket || address == "" {
			return open || !bySocket
		}
		target, err := url.Parse(address)
		if err != nil {
			s.t.Fatal(err)
		}
		conn, err := net.Dial("tcp", target.Host)
		return err == nil && conn.Close() == nil
	})
}

// NewClick makes a click that has not been delivered.
func (s *Server) NewClick(m Message, user, label string) *Click {
	s.t.Helper()
	i := slices.IndexFunc(m.Buttons, func(b Button) bool { return b.Label == label })
	if i < 0 {
		s.t.Fatalf("no button says %s in:\n%s", label, m.Shown)
	}
	b, click := m.Buttons[i], &Click{user: user, at: time.Now()}
	s.locked(func() {
		trigger := s.newID("trigger.")
		s.clicks[trigger] = click
		click.Payload = s.payload("block_actions", user, object{
			"trigger_id":   trigger,
			"response_url": s.origin + "/respond/" + trigger,
			"container":    object{"type": "message", "channel_id": m.Channel, "message_ts": m.TS, "is_ephemeral": false},
			"channel":      object{"id": m.Channel},
			"message":      m.wire(),
			"actions": []object{{
				"type": "button", "block_id": b.BlockID, "action_id": b.ActionID, "value": b.Value,
				"text": object{"type": "plain_text", "text": b.Label}, "action_ts": s.newTS(),
			}},
		})
	})
	return click
}

func (s *Server) payload(kind, user string, fields object) []byte {
	fields["type"], fields["api_app_id"], fields["team"] = kind, App, object{"id": Team}
	fields["user"] = object{"id": user, "team_id": cmp.Or(s.users[user].Team, Team)}
	data, _ := json.Marshal(fields)
	return data
}

// Deliver sends a payload in the way that the app is set up for, and returns what the
// acknowledgement carried. One that is missing or late fails the test.
func (s *Server) Deliver(payload []byte) (answer []byte) {
	s.t.Helper()
	var bySocket, byHTTP bool
	s.locked(func() { bySocket, byHTTP = s.sockets.enabled, s.requestURL != "" })
	err := errors.New("the app has neither Socket Mode nor a request URL")
	if bySocket {
		answer, err = s.sendEnvelope(payload)
	} else if byHTTP {
		answer, err = s.sendSigned(payload)
	}
	if err != nil {
		s.locked(func() { s.violate("a payload was not acknowledged within %v: %v", deadline, err) })
	}
	return answer
}

// ModalOf returns the modal that a click has opened, or nil.
func (s *Server) ModalOf(click *Click) (modal *Modal) {
	s.locked(func() { modal = click.modal })
	return modal
}

// AwaitModal waits for the modal that a click opens.
func (s *Server) AwaitModal(click *Click) *Modal {
	s.t.Helper()
	testkit.Eventually(s.t, "a modal opens", func() bool { return s.ModalOf(click) != nil || time.Since(click.at) > deadline })
	modal := s.ModalOf(click)
	if modal == nil {
		s.t.Fatal("the click's trigger id expired with no modal opened")
	}
	return modal
}

// Submit types the text into a modal and submits it. It returns what the acknowledgement carried.
func (s *Server) Submit(modal *Modal, text string) []byte {
	s.t.Helper()
	values := object{}
	for _, in := range modal.inputs {
		var value any = text
		if (text == "" && !in.optional) || (in.maxLength > 0 && len([]rune(text)) > in.maxLength) {
			s.t.Fatalf("the modal does not accept %q", text)
		} else if text == "" {
			value = nil
		}
		values[in.blockID] = object{in.actionID: object{"type": "plain_text_input", "value": value}}
	}
	s.AwaitListener()
	var payload []byte
	s.locked(func() {
		modal.view["state"] = object{"values": values}
		payload = s.payload("view_submission", modal.user, object{"view": modal.view, "trigger_id": s.newID("trigger.")})
	})
	return s.Deliver(payload)
}

func (s *Server) openView(form url.Values) object {
	click := s.clicks[form.Get("trigger_id")]
	switch {
	case click == nil:
		return refuse("invalid_trigger_id")
	case click.modal != nil:
		return refuse("exchanged_trigger_id")
	case time.Since(click.at) > deadline:
		return refuse("expired_trigger_id")
	}
	var view object
	_ = json.Unmarshal([]byte(form.Get("view")), &view)
	blocks, _ := json.Marshal(view["blocks"])
	c := read(string(blocks), true)
	c.label(view["title"], 24)
	if view["submit"] != nil || len(c.inputs) > 0 {
		c.label(view["submit"], 24)
	}
	if view["close"] != nil {
		c.label(view["close"], 24)
	}
	c.field(view, "callback_id", 255)
	c.field(view, "private_metadata", 3000)
	if view["type"] != "modal" || len(c.problems) > 0 {
		s.violate("a view of type %v was refused: %q", view["type"], c.problems)
		return refuse("invalid_arguments")
	}
	view["id"], view["team_id"], view["app_id"] = s.newID("V0"), Team, App
	click.modal = &Modal{Shown: c.shown.String(), Live: c.live, user: click.user, view: view, inputs: c.inputs}
	return object{"view": view}
}
