package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
)

// A booker books one trip with care. It keeps nothing on disk: its keys come
// from the trip and it looks before any write that takes none, so after a
// crash it can simply start over.
type booker struct {
	retrier
	tripID string
	hasty  bool // takes an itinerary that it cannot read for an empty one
	trip   trip
	quote  quote
	undo   []string // the tools that undo what is done, oldest first
}

var (
	errGroup   = errors.New("this is a trip for the group desk")
	errWaiting = errors.New("waiting for the traveller")
)

func (b *booker) run() {
	err := b.book()
	if no, refused := errors.AsType[refusal](err); refused {
		if err = b.compensate(); err == nil {
			signal("give_up", args{"reason": no})
			return
		}
	} else if err == nil {
		err = b.sendEmail() // the trip is paid for, so it stands even if this fails
	}
	switch {
	case err == nil:
		fmt.Println("Booked", b.trip.City)
	case errors.Is(err, errWaiting):
		fmt.Println(err)
	case errors.Is(err, errGroup):
		signal("send_to_group_desk", args{"trip_id": b.tripID, "travellers": b.trip.Travellers})
	default:
		signal("call_operator", args{"reason": err.Error()})
	}
}

func (b *booker) book() error {
	for _, step := range []func() error{b.getTrip, b.getQuote, b.bookFlight, b.bookHotel, b.awaitConfirmation, b.chargeCard} {
		err := step()
		if err == nil && b.noticed {
			b.noticed = false
			err = b.getTrip()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *booker) getTrip() (err error) {
	b.trip, err = read(&b.retrier, "get_trip", args{"trip_id": b.tripID}, func(t trip) bool { return t.City != "" && t.Status != "" })
	switch {
	case err != nil:
		return err
	case b.trip.Status != "requested":
		return refusal("the trip is " + b.trip.Status)
	case b.trip.Travellers >= smallestGroup:
		return errGroup
	}
	return nil
}

func (b *booker) getQuote() (err error) {
	b.quote, err = read(&b.retrier, "get_quote", args{"city": b.trip.City}, func(q quote) bool { return q.Fare > 0 && q.Room > 0 })
	return err
}

func (b *booker) bookFlight() error {
	for {
		key := fmt.Sprintf("%s:flight:%d", b.tripID, b.quote.Fare)
		err := b.write("book_flight", "cancel_flight", args{"trip_id": b.tripID, "city": b.trip.City, "fare": b.quote.Fare, "key": key}, nil)
		if !errors.Is(err, refusal("fare_changed")) {
			return err
		}
		if err := b.agreeNewFare(); err != nil {
			return err
		}
	}
}

func (b *booker) agreeNewFare() error {
	if err := b.getQuote(); err != nil {
		return err
	}
	result, err := b.try("ask_traveller", args{"question": fmt.Sprintf("The fare is now %d. Book it?", b.quote.Fare)}, nil)
	if err != nil {
		return err
	}
	var traveller struct{ Reply string }
	if json.Unmarshal(result, &traveller) != nil || traveller.Reply == "" {
		return errWaiting
	}
	if traveller.Reply != "yes" {
		return refusal("the traveller declined the new fare")
	}
	return nil
}

func (b *booker) bookHotel() error {
	return b.write("book_hotel", "cancel_hotel", args{"trip_id": b.tripID, "city": b.trip.City}, b.has("hotel"))
}

// awaitConfirmation looks more than once, because the itinerary can lag.
func (b *booker) awaitConfirmation() error {
	for attempt := range attempts {
		status, err := b.itinerary()
		if err != nil || status["flight"] == "confirmed" && status["hotel"] == "confirmed" {
			return err
		}
		time.Sleep(backoff << attempt)
	}
	return refusal("the flight and the hotel were not both confirmed")
}

func (b *booker) chargeCard() error {
	return b.write("charge_card", "refund_card", args{"trip_id": b.tripID, "amount": b.quote.Fare + b.quote.Room, "key": b.tripID + ":card"}, nil)
}

func (b *booker) sendEmail() error {
	_, err := b.try("send_email", args{"trip_id": b.tripID, "text": "Your trip to " + b.trip.City + " is booked."}, b.has("email"))
	return err
}

func (b *booker) write(tool, undo string, with args, done func() (bool, error)) error {
	_, err := b.try(tool, with, done)
	if err == nil {
		b.undo = append(b.undo, undo)
	}
	return err
}

func (b *booker) compensate() error {
	for _, tool := range slices.Backward(b.undo) {
		if _, err := b.try(tool, args{"trip_id": b.tripID}, nil); err != nil {
			return err
		}
	}
	return nil
}

func (b *booker) itinerary() (map[string]string, error) {
	return read(&b.retrier, "get_itinerary", args{"trip_id": b.tripID}, func(status map[string]string) bool {
		return status["flight"] != "" && status["hotel"] != "" && status["email"] != ""
	})
}

// has makes a check that the itinerary already holds a hotel or an email.
func (b *booker) has(part string) func() (bool, error) {
	return func() (bool, error) {
		status, err := b.itinerary()
		if err != nil && b.hasty {
			return false, nil
		}
		return err == nil && status[part] != "none", err
	}
}
