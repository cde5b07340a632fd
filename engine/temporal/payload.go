package temporal

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"sync"
)

// chunkSize is the most bytes that one message to Temporal carries. In base64 it stays under the 512 KiB at which a server warns.
const chunkSize = 360 << 10

// A payload holds small JSON inline, or else names its chunks in the coordinator's chunkStore.
type payload struct {
	JSON json.RawMessage `json:"json,omitempty"`
	Name string          `json:"name,omitempty"`
	Size int             `json:"size,omitempty"`
}

type chunk struct {
	Name   string `json:"name"`
	Offset int    `json:"offset"`
	Data   []byte `json:"data,omitempty"`
}

// A store is the chunkStore, or a worker's client for it. Both methods are idempotent.
type store interface {
	put(chunk) error
	get(chunk) ([]byte, error)
}

func pack(s store, data []byte) (payload, error) {
	if len(data) <= chunkSize {
		return payload{JSON: data}, nil
	}
	p := payload{Name: rand.Text(), Size: len(data)}
	for at := 0; at < len(data); at += chunkSize {
		if err := s.put(chunk{p.Name, at, data[at:min(at+chunkSize, len(data))]}); err != nil {
			return payload{}, err
		}
	}
	return p, nil
}

func unpack(s store, p payload) ([]byte, error) {
	data := []byte(p.JSON)
	for len(data) < p.Size {
		next, err := s.get(chunk{Name: p.Name, Offset: len(data)})
		if err != nil {
			return nil, err
		}
		data = append(data, next...)
	}
	return data, nil
}

// A chunkStore holds the large payloads of one execution, in both directions, for as long as it lasts.
type chunkStore struct {
	chunks sync.Map // data by position
}

type position struct {
	name   string
	offset int
}

func (s *chunkStore) put(p chunk) error {
	s.chunks.Store(position{p.Name, p.Offset}, p.Data)
	return nil
}

func (s *chunkStore) get(p chunk) ([]byte, error) {
	if data, ok := s.chunks.Load(position{p.Name, p.Offset}); ok && len(data.([]byte)) > 0 {
		return data.([]byte), nil
	}
	return nil, errors.New("a part of a large message is missing")
}
