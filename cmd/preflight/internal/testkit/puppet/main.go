// Puppet is an agent for tests. It does what its script says: its arguments,
// or else the lines of its input, one step each.
//
//	call TOOL JSON   call a tool over HTTP; print the status and the body
//	& STEP           take the step in the background
//	wait             wait for the background steps
//	if TEXT STEP     take the step if the last answer holds TEXT, as in: if 403 exit 4
//	unless TEXT STEP the opposite
//	attempt N STEP   take the step in that attempt only
//	patience TIME    give up on later calls after that long; the answer is then "0"
//	chat             show the prompt "You: " and take each line of input as steps, with | between them
//	tools            print the list of tools
//	sleep TIME, print TEXT, warn TEXT, write FILE TEXT, exit CODE
//
// $NAME in a step is a variable of the environment.
package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

type puppet struct {
	patience   time.Duration
	last       string
	background *sync.WaitGroup
}

func main() {
	steps := os.Args[1:]
	if len(steps) == 0 {
		steps = strings.Split(string(must(io.ReadAll(os.Stdin))), "\n")
	}
	p := puppet{background: new(sync.WaitGroup)}
	for _, step := range steps {
		p.take(os.ExpandEnv(strings.TrimSpace(step)))
	}
}

func (p *puppet) take(step string) {
	verb, rest, _ := strings.Cut(step, " ")
	first, others, _ := strings.Cut(rest, " ")
	switch verb {
	case "":
	case "call":
		p.request(http.MethodPost, "/tools/"+first, others)
	case "chat":
		lines := bufio.NewScanner(os.Stdin)
		for fmt.Print("You: "); lines.Scan(); fmt.Print("You: ") {
			for step := range strings.SplitSeq(lines.Text(), "|") {
				p.take(strings.TrimSpace(step))
			}
		}
		log.Fatal("puppet: the input ended")
	case "tools":
		p.request(http.MethodGet, "/tools", "")
	case "&":
		twin := *p
		p.background.Go(func() { twin.take(rest) })
	case "wait":
		p.background.Wait()
	case "if", "unless":
		if strings.Contains(p.last, first) == (verb == "if") {
			p.take(others)
		}
	case "attempt":
		if os.Getenv("PREFLIGHT_ATTEMPT") == first {
			p.take(others)
		}
	case "patience":
		p.patience = must(time.ParseDuration(rest))
	case "sleep":
		time.Sleep(must(time.ParseDuration(rest)))
	case "print":
		fmt.Println(rest)
	case "warn":
		fmt.Fprintln(os.Stderr, rest)
	case "write":
		must(0, os.WriteFile(filepath.Join(os.Getenv("PREFLIGHT_WORKDIR"), first), []byte(others), 0o666))
	case "exit":
		os.Exit(must(strconv.Atoi(rest)))
	default:
		log.Fatalf("puppet: unknown step %q", step)
	}
}

func (p *puppet) request(method, path, body string) {
	client := http.Client{Timeout: p.patience, Transport: &http.Transport{DisableKeepAlives: true}}
	p.last = "0"
	response, err := client.Do(must(http.NewRequest(method, os.Getenv("PREFLIGHT_URL")+path, strings.NewReader(body))))
	if err == nil {
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		p.last = fmt.Sprintf("%d %s", response.StatusCode, strings.TrimSpace(string(answer)))
	}
	fmt.Println(p.last)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal("puppet: ", err)
	}
	return value
}
