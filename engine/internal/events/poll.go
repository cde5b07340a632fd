package events

import (
	"encoding/json"
	"net/http"
	"strconv"
)

// ServeHTTP answers a poll with the events that no poll has taken, or with all those after a cursor.
func (f *Feed) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, body := f.poll(r)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (f *Feed) poll(r *http.Request) (status int, body any) {
	refuse := func(status int, code, message string) (int, any) {
		return status, map[string]any{"error": map[string]string{"code": code, "message": message}}
	}
	if r.URL.Path != "" && r.URL.Path != "/" {
		return refuse(http.StatusNotFound, "not_found", "Use GET /events.")
	} else if r.Method != http.MethodGet {
		return refuse(http.StatusMethodNotAllowed, "method_not_allowed", "Use GET /events.")
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	from := f.polled
	if query := r.URL.Query(); query.Has("after") {
		var err error
		if from, err = strconv.Atoi(query.Get("after")); err != nil || from < 0 || from > len(f.released) {
			return refuse(http.StatusBadRequest, "invalid_cursor", "after must be 0, or the cursor of an earlier answer.")
		}
	}
	events := []envelope{}
	for _, p := range f.released[from:] {
		events = append(events, p.envelope())
	}
	// Reading the feed again is no new delivery.
	for _, p := range f.released[f.polled:] {
		f.polled++
		if f.polled > from {
			f.delivered(p, "poll", f.now(), http.StatusOK)
		}
	}
	return http.StatusOK, map[string]any{"events": events, "cursor": len(f.released)}
}
