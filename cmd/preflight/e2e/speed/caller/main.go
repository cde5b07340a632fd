// Caller is the benchmarks' agent. It makes calls one after another on one connection, and prints their mean time in nanoseconds.
//
//	caller http|http-any|mcp|mcp-session URL TOOL COUNT
//
// With http-any it goes on after a call that fails.
package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	current = "2026-07-28"
	legacy  = "2025-11-25"
	meta    = `"_meta":{"io.modelcontextprotocol/protocolVersion":"` + current + `","io.modelcontextprotocol/clientInfo":{"name":"caller","version":"1"},"io.modelcontextprotocol/clientCapabilities":{}},`
)

var header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}

func main() {
	protocol, url, tool := os.Args[1], os.Args[2], os.Args[3]
	count := must(strconv.Atoi(os.Args[4]))
	format := `{"order_id":"o-%d","amount":40}`
	call := func(meta string) string {
		return `{"jsonrpc":"2.0","id":%[1]d,"method":"tools/call","params":{` + meta + `"name":"` + tool + `","arguments":{"order_id":"o-%[1]d","amount":40}}}`
	}
	switch protocol {
	case "http", "http-any":
		url += "/tools/" + tool
	case "mcp":
		header["Mcp-Protocol-Version"], header["Mcp-Method"], header["Mcp-Name"] = []string{current}, []string{"tools/call"}, []string{tool}
		format = call(meta)
	case "mcp-session":
		_, answered := post(url, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"`+legacy+`","capabilities":{},"clientInfo":{"name":"caller","version":"1"}}}`)
		header["Mcp-Protocol-Version"], header["Mcp-Session-Id"] = []string{legacy}, answered["Mcp-Session-Id"]
		post(url, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
		format = call("")
	}
	began := time.Now()
	for i := range count {
		if body, _ := post(url, fmt.Sprintf(format, i+1)); protocol != "http-any" && !bytes.Contains(body, []byte("done")) {
			log.Fatalf("call %d got %s", i+1, body)
		}
	}
	fmt.Println(time.Since(began).Nanoseconds() / int64(count))
}

func post(url, body string) ([]byte, http.Header) {
	request := must(http.NewRequest(http.MethodPost, url, strings.NewReader(body)))
	request.Header = header
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	return must(io.ReadAll(response.Body)), response.Header
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
