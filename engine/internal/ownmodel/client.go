// Package ownmodel calls the models that work for Preflight: one plays the user, and one reads the agent's words as a judge.
package ownmodel

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/internal/model"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A Client calls one model for one execution of a trial, a request at a time.
type Client struct {
	Role      record.OwnRole
	Model     *spec.OwnModel
	Prices    *spec.Model
	Key       string
	Transport http.RoundTripper
	Redactor  *record.Redactor
	Calls     []record.OwnModelCall
}

type object = map[string]any

// complete returns the model's answer to the prompt, which should be JSON of that schema.
func (c *Client) complete(ctx context.Context, system string, schema json.RawMessage, prompt string) (string, error) {
	path, body := c.request(system, schema, prompt)
	data, recalled, err := c.post(ctx, path, body)
	if err != nil {
		return "", fmt.Errorf("the model %s at %s %w", c.Model.Name, c.Model.API.URL, err)
	}
	call := record.OwnModelCall{Role: c.Role, Model: c.Model.Name, Request: digest(body), Answer: textIn(data), Recalled: recalled}
	call.Tokens, call.Cost = model.Meter(data, c.Model.Anthropic, c.Model.Name, c.Prices)
	if recalled || wasRecalled(data) {
		call.Tokens, call.Cost = &record.Tokens{}, new(0.0)
	}
	c.Calls = append(c.Calls, call)
	return call.Answer, nil
}

// request sets no temperature, which reasoning models refuse.
func (c *Client) request(system string, schema json.RawMessage, prompt string) (path string, body []byte) {
	question := object{"role": "user", "content": prompt}
	path, fields := "/chat/completions", object{
		"messages":        []object{{"role": "system", "content": system}, question},
		"response_format": object{"type": "json_schema", "json_schema": object{"name": "answer", "strict": true, "schema": schema}},
	}
	if c.Model.Anthropic {
		path, fields = "/messages", object{
			"system": system, "messages": []object{question}, "max_tokens": 4096,
			"output_config": object{"format": object{"type": "json_schema", "schema": schema}},
		}
	}
	fields["model"] = c.Model.Name
	body, _ = json.Marshal(fields)
	return path, body
}

// textIn returns the text of an answer of either API.
func textIn(data []byte) (text string) {
	var answer struct {
		Choices []struct{ Message struct{ Content string } }
		Content []struct{ Text string }
	}
	_ = json.Unmarshal(data, &answer) // no text is an answer that cannot be read
	if len(answer.Choices) > 0 {
		return answer.Choices[0].Message.Content
	}
	for _, block := range answer.Content {
		text += block.Text
	}
	return text
}

// post tries again after a rate limit or a server's error, as the vendors' own clients do.
func (c *Client) post(ctx context.Context, path string, body []byte) (answer []byte, recalled bool, err error) {
	const tries, longestWait = 3, time.Minute
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	for try := 1; ; try++ {
		response, data, err := c.send(ctx, path, body)
		switch {
		case err != nil:
			return nil, false, fmt.Errorf("gave no answer: %w", err)
		case response.StatusCode == http.StatusOK:
			return data, response.Header.Get(model.RecalledHeader) != "", nil
		case response.StatusCode == http.StatusUnauthorized:
			return nil, false, errors.New("answered 401; name its key with openai_secret or anthropic_secret, and check the value")
		case try == tries || response.StatusCode != http.StatusTooManyRequests && response.StatusCode < 500:
			return nil, false, fmt.Errorf("answered %d: %.300s", response.StatusCode, c.Redactor.String(string(data)))
		}
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		select {
		case <-time.After(min(max(time.Duration(seconds)*time.Second, time.Duration(try)*500*time.Millisecond), longestWait)):
		case <-ctx.Done():
		}
	}
}

func (c *Client) send(ctx context.Context, path string, body []byte) (*http.Response, []byte, error) {
	const longestAnswer = 4 << 20
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Model.API.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.Model.Anthropic {
		request.Header.Set("Anthropic-Version", "2023-06-01")
	}
	if key := strings.TrimSpace(c.Key); key != "" && c.Model.Anthropic {
		request.Header.Set("X-Api-Key", key)
	} else if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := c.Transport.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, longestAnswer))
	return response, data, err
}
