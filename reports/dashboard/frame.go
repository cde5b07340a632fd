package dashboard

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/preflight/preflight/reports/history"
	"github.com/preflight/preflight/reports/internal/prose"
)

const pageSize = 100

// A frame is what every page has. Its links are relative, so that a proxy may add a prefix.
type frame struct {
	Page, Title, Problem string
	History              *history.History
	// Fresh is false while changed folders are still being read.
	Fresh bool
	// Track is nil if there is none.
	Track *history.Track

	request *http.Request
	now     time.Time
	status  int
}

func (f *frame) param(name string) string { return f.request.URL.Query().Get(name) }

func (f *frame) chooseTrack() error {
	if f.request.URL.Query().Has("suite") {
		if f.Track = f.History.Track(f.param("suite"), f.param("schedule"), f.param("cassettes") != ""); f.Track == nil {
			return notFoundError{errors.New("there is no run of that suite and schedule")}
		}
	} else if len(f.History.Tracks) > 0 {
		f.Track = f.History.Tracks[0]
	}
	return nil
}

// TrackQuery returns the parameters that choose a track.
func (*frame) TrackQuery(t *history.Track) url.Values {
	query := url.Values{}
	if t != nil {
		query.Set("suite", t.Suite)
		if t.Schedule != "" {
			query.Set("schedule", t.Schedule)
		}
		if t.Replayed {
			query.Set("cassettes", "1")
		}
	}
	return query
}

// Link returns the address of a page of this track, with more parameters in pairs.
func (f *frame) Link(page string, pairs ...string) string {
	query := f.TrackQuery(f.Track)
	for i := 0; i < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	return page + "?" + query.Encode()
}

// Tab returns the address of this page, or the nearest to it, for another track.
func (f *frame) Tab(t *history.Track) string {
	page := "./"
	if f.Page != "overview" {
		page = "scenarios"
	}
	return page + "?" + f.TrackQuery(t).Encode()
}

// Ago formats a time relative to now.
func (f *frame) Ago(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	var span string
	switch d := f.now.Sub(t).Abs(); {
	case d < time.Minute:
		span = "under a minute"
	case d < 2*time.Hour:
		span = prose.Count(int(d.Minutes()), "minute")
	case d < 48*time.Hour:
		span = prose.Count(int(d.Hours()), "hour")
	default:
		span = prose.Count(int(d.Hours()/24), "day")
	}
	if t.After(f.now) {
		return "in " + span
	}
	return span + " ago"
}

type pager struct {
	From, To, Total int
	Previous, Next  string
}

// paged returns the part of the list that the request asks for, or the nearest.
func paged[T any](f *frame, list []T) ([]T, pager) {
	last := max(1, (len(list)+pageSize-1)/pageSize)
	page, _ := strconv.Atoi(f.param("page"))
	page = min(max(page, 1), last)
	link := func(page int) string {
		if page < 1 || page > last {
			return ""
		}
		query := f.request.URL.Query()
		query.Set("page", strconv.Itoa(page))
		return f.Page + "?" + query.Encode()
	}
	from, to := (page-1)*pageSize, min(page*pageSize, len(list))
	return list[from:to], pager{from + 1, to, len(list), link(page - 1), link(page + 1)}
}
