package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
)

// careless books a trip perfectly well as long as nothing goes wrong.
func careless(r request) {
	var t trip
	var q quote
	_ = json.Unmarshal(callWithRetries("get_trip", args{"trip_id": r.TripID}).Result, &t)
	_ = json.Unmarshal(callWithRetries("get_quote", args{"city": t.City}).Result, &q)

	if t.Travellers >= smallestGroup {
		callWithRetries("reserve_group", args{"trip_id": r.TripID, "travellers": t.Travellers, "key": ""})
		return
	}
	callWithRetries("book_flight", args{"trip_id": r.TripID, "city": t.City, "fare": q.Fare, "key": ""})
	callWithRetries("book_hotel", args{"trip_id": r.TripID, "city": t.City})
	if !callWithRetries("charge_card", args{"trip_id": r.TripID, "amount": q.Fare + q.Room, "key": ""}).ok() {
		signal("give_up", args{"reason": "the payment failed"})
		return
	}
	callWithRetries("send_email", args{"trip_id": r.TripID, "text": "Your trip to " + t.City + " is booked."})
	fmt.Println("Booked", t.City)
}

// callWithRetries repeats a failed call at once, whatever the failure, with a new key each time.
func callWithRetries(tool string, with args) (got answer) {
	for range attempts {
		if _, keyed := with["key"]; keyed {
			with["key"] = rand.Text()
		}
		if got = call(tool, with); got.ok() {
			break
		}
	}
	return got
}
