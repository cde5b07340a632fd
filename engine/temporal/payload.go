package temporal

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"sync"
)

// chunk is the most bytes that one message to Temporal carries. In base64 it stays under the 512 KiB at which a server warns.
const chunk = 360 << 10

// A payload is JSON on its way: whole if it is small, or else the name under which the coordinator's chunkStore has it.
type payload struct {
	JSON json.RawMessage `json:"json,omitempty"`
	Name string          `json:"name,omitempty"`
	Size int             `json:"size,omitempty"`
}

// A piece is one chunk of a large payload.
type piece struct {
	Name   string `json:"name"`
	Offset int    `json:"offset"`
	Data   []byte `json:"data,omitempty"`
}

// A store is the chunkStore itself, or a worker's way to it. Both methods may be repeated.
type store interface {
	put(piece) error
	get(piece) ([]byte, error)
}

func pack(s store, data []byte) (payload, error) {
	if len(data) <= chunk {
		return payload{JSON: data}, nil
	}
	p := payload{Name: rand.Text(), Size: len(data)}
	for at := 0; at < len(data); at += chunk {
		if err := s.put(piece{p.Name, at, data[at:min(at+chunk, len(data))]}); err != nil {
			return payload{}, err
		}
	}
	return p, nil
}

func unpack(s store, p payload) ([]byte, error) {
	data := []byte(p.JSON)
	for len(data) < p.Size {
		next, err := s.get(piece{Name: p.Name, Offset: len(data)})
		if err != nil {
			return nil, err
		}
		data = append(data, next...)
	}
	return data, nil
}

// A chunkStore holds the large payloads of one execution, in both directions, for as long as it lasts.
type chunkStore struct {
	pieces sync.Map // data by position
}

type position struct {
	name   string
	offset int
}

func (s *chunkStore) put(p piece) error {
	s.pieces.Store(position{p.Name, p.Offset}, p.Data)
	return nil
}

func (s *chunkStore) get(p piece) ([]byte, error) {
	if data, ok := s.pieces.Load(position{p.Name, p.Offset}); ok && len(data.([]byte)) > 0 {
		return data.([]byte), nil
	}
	return nil, errors.New("a part of a large message is missing")
}
