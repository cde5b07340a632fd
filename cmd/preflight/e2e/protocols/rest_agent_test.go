package protocols_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

func restAgent() {
	for step := range strings.SplitSeq(string(must(io.ReadAll(os.Stdin))), ";") {
		take(strings.TrimSpace(step))
	}
}

type event struct {
	ID   string
	Data struct{ N int }
}

// take does "poll COUNT [QUERY]", "listen STATUS..." or "METHOD PATH [BODY [HEADER=VALUE]]".
func take(step string) {
	switch words := strings.Fields(step); words[0] {
	case "poll":
		for left := must(strconv.Atoi(words[1])); left > 0; time.Sleep(10 * time.Millisecond) {
			var answer struct{ Events []event }
			response := must(http.Get(os.Getenv("PREFLIGHT_EVENTS_URL") + strings.Join(words[2:], "")))
			must(0, json.NewDecoder(response.Body).Decode(&answer))
			_ = response.Body.Close()
			for _, e := range answer.Events {
				fmt.Println("event", e.Data.N, e.ID)
				left--
			}
		}
	case "listen":
		listen(words[1:])
	default:
		send(append(words, "", ""))
	}
}

func listen(statuses []string) {
	next, done := make(chan string, len(statuses)), make(chan bool)
	for _, status := range statuses {
		next <- status
	}
	go func() {
		must(0, http.ListenAndServe("127.0.0.1:"+os.Getenv("PREFLIGHT_PORT"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			status := <-next
			var e event
			must(0, json.NewDecoder(r.Body).Decode(&e))
			fmt.Println("event", e.Data.N, e.ID)
			w.Header().Set("Content-Length", "0")
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(must(strconv.Atoi(status)))
			_ = http.NewResponseController(w).Flush()
			done <- true
		})))
	}()
	for range statuses {
		<-done
	}
}

func send(words []string) {
	request := must(http.NewRequest(words[0], os.Getenv("PREFLIGHT_API_URL")+words[1], strings.NewReader(words[2])))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if name, value, ok := strings.Cut(words[3], "="); name == "Host" {
		request.Host = value
	} else if ok {
		request.Header.Set(name, value)
	}
	request.Close, request.GetBody = true, nil
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		fmt.Println("no answer")
		return
	}
	defer response.Body.Close()
	fmt.Println(response.StatusCode, strings.TrimSpace(string(must(io.ReadAll(response.Body)))), response.Header["Retry-After"], response.Header["Preflight-Notice"])
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
