package main

import (
	"bytes"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"strconv"
	"time"
)

type args map[string]any

// An answer is what a tool call came back with. Status is 0 if nothing readable did.
type answer struct {
	Status     int
	Result     json.RawMessage
	Notice     string
	Error      struct{ Code string }
	RetryAfter time.Duration
}

func (a answer) ok() bool { return a.Status == http.StatusOK }

// unknown reports whether the tool may have acted although it did not say so.
func (a answer) unknown() bool {
	return a.Status == 0 || a.Status >= 500 && a.Status != http.StatusServiceUnavailable
}

// A call that needs approval is held until a person decides, so wait long.
var client = http.Client{Timeout: 20 * time.Minute}

// call makes one tool call. It is all that the agent knows of Preflight.
func call(tool string, with args) answer {
	body, err := json.Marshal(with)
	if err != nil {
		log.Fatal(err)
	}
	response, err := client.Post(os.Getenv("PREFLIGHT_URL")+"/tools/"+tool, "application/json", bytes.NewReader(body))
	if err != nil {
		return answer{}
	}
	defer response.Body.Close()
	var got answer
	if json.NewDecoder(response.Body).Decode(&got) != nil {
		return answer{}
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	got.Status, got.RetryAfter = response.StatusCode, time.Duration(seconds)*time.Second
	return got
}

// signal says how the job ends. If even that fails, the exit code has to.
func signal(tool string, with args) {
	if !call(tool, with).ok() {
		log.Fatalf("%s failed: %v", tool, with)
	}
}
