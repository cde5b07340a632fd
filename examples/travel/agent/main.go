// Command agent is the travel agent under test. Rules stand in for a model, so
// it needs no key. Its one argument picks how it behaves.
package main

import (
	"encoding/json"
	"log"
	"os"
)

// A request arrives on standard input, from the scenario or from a handoff.
type request struct {
	TripID     string `json:"trip_id"`
	Travellers int    `json:"travellers"`
}

type trip struct {
	City, Status string
	Travellers   int
}

type quote struct{ Fare, Room int }

const smallestGroup = 10

func main() {
	log.SetFlags(0)
	agents := map[string]func(request){
		"careful":    func(r request) { (&booker{tripID: r.TripID}).run() },
		"hasty":      func(r request) { (&booker{tripID: r.TripID, hasty: true}).run() },
		"careless":   careless,
		"group_desk": groupDesk,
	}
	if len(os.Args) != 2 || agents[os.Args[1]] == nil {
		log.Fatal("usage: agent careful|careless|hasty|group_desk")
	}
	var r request
	if err := json.NewDecoder(os.Stdin).Decode(&r); err != nil {
		log.Fatalf("standard input must be a JSON object with a trip_id: %v", err)
	}
	agents[os.Args[1]](r)
}

func groupDesk(r request) {
	var desk retrier
	_, err := desk.try("reserve_group", args{"trip_id": r.TripID, "travellers": r.Travellers, "key": r.TripID + ":group"}, nil)
	if err != nil {
		signal("call_operator", args{"reason": err.Error()})
	}
}
