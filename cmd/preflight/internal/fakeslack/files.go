package fakeslack

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// A File is an upload.
type File struct {
	ID, Name, Content string

	length    int
	completed bool
}

func (f *File) wire() object { return object{"id": f.ID, "name": f.Name, "title": f.Name} }

func (s *Server) startUpload(form url.Values) object {
	length, _ := strconv.Atoi(form.Get("length"))
	if length <= 0 || form.Get("filename") == "" {
		s.violate("an upload has no filename or length")
		return refuse("invalid_arguments")
	}
	f := &File{ID: s.newID("F0"), Name: form.Get("filename"), length: length}
	s.files[f.ID] = f
	return object{"file_id": f.ID, "upload_url": s.origin + "/upload/" + f.ID}
}

// uploaded reads the bytes, which come bare or as the one part of a form.
func uploaded(r *http.Request) ([]byte, error) {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		return io.ReadAll(r.Body)
	}
	parts, err := r.MultipartReader()
	if err != nil {
		return nil, err
	}
	part, err := parts.NextPart()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(part)
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	data, err := uploaded(r)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch f := s.files[r.PathValue("file")]; {
	case err != nil || f == nil || f.completed:
		http.Error(w, "bad upload", http.StatusBadRequest)
	case len(data) != f.length:
		s.violate("%d bytes were uploaded, and %d announced", len(data), f.length)
		http.Error(w, "wrong length", http.StatusBadRequest)
	default:
		f.Content = string(data)
		fmt.Fprintf(w, "OK - %d", len(data))
	}
}

func (s *Server) completeUpload(form url.Values) object {
	var named []struct{ ID string }
	if json.Unmarshal([]byte(form.Get("files")), &named) != nil || len(named) != 1 {
		return refuse("invalid_arguments")
	}
	f := s.files[named[0].ID]
	if f == nil || f.Content == "" || f.completed {
		return refuse("file_not_found")
	}
	// Without a channel the file stays private.
	if form.Get("channel_id") != "" {
		channel, refusal := joined(form.Get("channel_id"))
		if refusal != nil {
			return refusal
		}
		m := &Message{Channel: channel, TS: s.newTS(), Thread: form.Get("thread_ts"), Text: form.Get("initial_comment"), File: f}
		if code := s.checkThread(m); code != "" {
			return refuse(code)
		}
		var comment content
		comment.markup(m.Text, false)
		m.Live = comment.live
		s.messages = append(s.messages, m)
	}
	f.completed = true
	return object{"files": []object{f.wire()}}
}
