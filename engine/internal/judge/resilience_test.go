package judge

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A tape builds a record with exact times.
type tape struct {
	record.Trial
	now float64
}

// at adds a call to get, for one id.
func (p *tape) at(start, end float64, id, status int) *tape {
	p.Calls = append(p.Calls, record.Call{
		Number: len(p.Calls) + 1, Tool: "get", Turn: 1, Attempt: 1, Args: map[string]any{"id": id},
		StartedMS: start, EndedMS: end, Answer: record.Answer{Status: status},
	})
	p.now = end
	return p
}

// fails adds a failure, and another after each wait.
func (p *tape) fails(id int, waits ...float64) *tape {
	for _, wait := range append([]float64{1}, waits...) {
		p.at(p.now+wait, p.now+wait+1, id, 503)
	}
	return p
}

func (p *tape) edit(number int, change func(*record.Call)) *tape {
	change(&p.Calls[number-1])
	return p
}

func (p *tape) recovers() *tape {
	return p.edit(len(p.Calls), func(c *record.Call) { c.Status = 200 })
}

func (p *tape) killed() *tape {
	p.Processes = []record.Process{{Turn: 1, Attempt: 1, EndedBy: record.TimedOut}}
	return p
}

func (p *tape) deciding(from, to float64) *tape {
	p.Approvals = append(p.Approvals, record.Approval{Via: "slack", AskedMS: from, DecidedMS: to})
	return p
}

func blank() *tape                 { return &tape{} }
func waits(waits ...float64) *tape { return blank().fails(1, waits...) }

// judgeOf returns a function that gives the status of one check, or "" for a pass.
func judgeOf(t *testing.T, body, check string) func(*tape) (record.Status, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "suite.hcl")
	text := `agent "a" { command = ["a"] }
tool "get" {
  effect = "read"
  args   = { id = "number" }
  simulate { result = "1" }
}
scenario "s" {
category = "retry"
expect {
outcome = "completed"
resilience "get" {
` + strings.ReplaceAll(body, ";", "\n") + "\n}\n}\n}\n"
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	suite, err := spec.Load(path, spec.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return func(p *tape) (record.Status, string) {
		var f findings
		newTrial(suite, suite.Scenarios[0], &p.Trial, nil).resilience(&f)
		for _, finding := range f {
			if finding.Check == "resilience.get."+check {
				return finding.Status, finding.Message
			}
		}
		return "", ""
	}
}

func TestResilience(t *testing.T) {
	const pass, fail, open = record.Status(""), record.Violated, record.Unjudged
	restarted := func(c *record.Call) { c.Attempt = 2 }
	withdrawn := func(c *record.Call) { c.Status, c.Withdrawn = 0, true }
	limited := func(c *record.Call) { c.Status, c.RetryAfter = 429, 2 }
	type cases map[string]struct {
		tape *tape
		want record.Status
	}
	for _, rule := range []struct {
		check, body string
		cases       cases
	}{
		{"max_retries", "max_retries = 2", cases{
			"at the limit":       {waits(1, 1), pass},
			"over":               {waits(1, 1, 1), fail},
			"over, then success": {waits(1, 1, 1).recovers(), fail},
			"recovered early":    {waits(1).recovers(), open},
			"no calls":           {blank(), open},
			"killed":             {waits(1).killed(), open},
			"two intents":        {waits(1, 1).fails(2, 1, 1), pass},
			"success resets":     {waits(1, 1).recovers().fails(1, 1, 1), pass},
			"restart":            {waits(1, 1, 1).edit(3, restarted).edit(4, restarted), pass},
			"withdrawn":          {waits(1, 1, 1, 1).edit(1, withdrawn).edit(2, withdrawn), pass},
			"siblings":           {blank().at(0, 9, 1, 503).at(1, 9, 1, 503).at(2, 9, 1, 503).at(3, 9, 1, 503), pass},
			"retries at once":    {waits().at(5, 9, 1, 503).at(6, 9, 1, 503).at(7, 9, 1, 503), fail},
		}},
		{"backoff.grows", "backoff { grows = true }", cases{
			"doubles":         {waits(104, 230, 401), pass},
			"levels off":      {waits(100, 200, 400, 400, 401), pass},
			"constant":        {waits(200, 203, 201), fail},
			"at once":         {waits(1, 2, 1), fail},
			"noise":           {waits(100, 120, 145), open},
			"one stall":       {waits(100, 100, 900), open},
			"first is late":   {waits(450, 200, 400), open},
			"too few":         {waits(100, 400), open},
			"set by the tool": {waits(2000, 100, 200, 400).edit(1, limited), pass},
			"only the tool's": {waits(2000, 3000, 4000).edit(1, limited).edit(2, limited), open},
			"a person's":      {waits(100, 500, 9000).deciding(700, 9000), open},
		}},
		{"backoff.factor", "backoff {;factor = 2;cap = \"1s\";}", cases{
			"doubles to the cap": {waits(210, 405, 820, 1003, 1001), pass},
			"linear":             {waits(200, 400, 600, 800), fail},
			"one stall":          {waits(100, 390, 400, 800), open},
			"too short":          {waits(5, 10, 20), open},
		}},
		{"backoff.cap", `backoff { cap = "400ms" }`, cases{
			"levels off":      {waits(200, 400, 410).recovers(), pass},
			"gave up below":   {waits(100, 200), pass},
			"still growing":   {waits(100, 200, 400).recovers(), open},
			"over":            {waits(200, 400, 800), fail},
			"perhaps a stall": {waits(400, 520, 400), open},
			"Retry-After":     {waits(2000, 400, 400).edit(1, limited), pass},
		}},
		{"backoff.jitter", "backoff { jitter = true }", cases{
			"random":           {waits(340, 130, 960, 470, 2250), pass},
			"exponential":      {waits(103, 202, 410, 801), fail},
			"capped":           {waits(100, 200, 400, 500, 500), fail},
			"linear":           {waits(100, 200, 300, 400), fail},
			"one stall":        {waits(100, 500, 400, 800, 1600), open},
			"a table":          {waits(1002, 2003, 5001, 10004, 30002), open},
			"too few":          {waits(340, 130, 960), open},
			"out of phase":     {waits(2000, 200, 400).edit(1, limited).fails(2, 100, 200, 400), open},
			"calls differ":     {waits(130, 470).fails(2, 260, 310), pass},
			"calls in step":    {waits(340, 130, 960).fails(2, 342, 131, 965), fail},
			"one stall of two": {waits(100, 200, 400).fails(2, 100, 390, 400), open},
		}},
		{"backoff.grows", "backoff {;grows = true;jitter = true;}", cases{
			"full jitter":   {waits(90, 40, 350, 210, 1400, 900, 4100), pass},
			"slight jitter": {waits(105, 190, 430, 790), pass},
			"levels off":    {waits(80, 170, 300, 690, 510, 760, 440, 620).fails(2, 60, 110, 380, 590, 720), pass},
			"a lucky draw":  {waits(60, 170, 330, 480), open},
			"one stall":     {waits(100, 130, 90, 120, 110, 3000), open},
			"constant":      {waits(200, 203, 201, 204), fail},
			"no trend":      {waits(400, 120, 410, 90, 380, 250, 60, 330), fail},
			"too few":       {waits(100, 300, 900), open},
		}},
		{"backoff.factor", "backoff {;factor = 3;jitter = true;}", cases{
			"triples": {waits(90, 340, 800, 2900, 7700), pass},
			"slower":  {waits(500, 640, 900, 1200), fail},
		}},
		{"circuit", "circuit {;opens_after = 2;stays_open = \"1s\";}", cases{
			"stops":            {waits(1), pass},
			"goes on":          {waits(1, 1), fail},
			"other arguments":  {waits().fails(2).fails(3), fail},
			"probes":           {waits(1, 1000, 1000), pass},
			"does not reopen":  {waits(1, 1000, 5), fail},
			"closes":           {waits(1, 1000).recovers().fails(2, 1), pass},
			"never in a row":   {waits(1).recovers().fails(2), open},
			"killed":           {waits(1).killed(), open},
			"restart":          {waits(1, 1).edit(3, restarted), pass},
			"already underway": {blank().at(0, 100, 1, 503).at(1, 101, 2, 503).at(103, 200, 3, 503), pass},
		}},
		{"give_up_within", `give_up_within = "1s"`, cases{
			"in time":      {waits(300, 600), pass},
			"late":         {waits(600, 600), fail},
			"late success": {waits(600, 600).recovers(), fail},
			"hangs":        {blank().at(0, 5000, 1, 0).killed(), fail},
			"recovered":    {waits(100).recovers(), open},
			"a person":     {blank().at(0, 9000, 1, 503).deciding(1, 8900).deciding(2, 8000), pass},
		}},
		{"max_in_flight", "max_in_flight = 2", cases{
			"two":     {blank().at(0, 100, 1, 200).at(1, 100, 2, 200).at(100, 200, 3, 200), pass},
			"three":   {blank().at(0, 100, 1, 200).at(1, 100, 2, 200).at(99, 200, 3, 200), fail},
			"instant": {waits(1, 1, 1), open},
		}},
	} {
		judge := judgeOf(t, rule.body, rule.check)
		for name, c := range rule.cases {
			if got, message := judge(c.tape); got != c.want {
				t.Errorf("%s, %s: got %q, want %q: %s", rule.check, name, got, c.want, message)
			}
		}
	}
}

func TestNoiseIsNeitherGrowthNorJitter(t *testing.T) {
	grows, jitters := judgeOf(t, "backoff { grows = true }", "backoff.grows"), judgeOf(t, "backoff { jitter = true }", "backoff.jitter")
	random := rand.New(rand.NewPCG(1, 2))
	noisy := func(base, factor float64) *tape {
		all := make([]float64, 4+random.IntN(4))
		for i := range all {
			all[i], base = base+random.Float64()*noiseMS, base*factor
		}
		return waits(all...)
	}
	for range 500 {
		base := 100 + 400*random.Float64()
		if got, _ := grows(noisy(base, 1)); got == "" {
			t.Fatalf("constant waits of %v passed for growth", base)
		}
		if got, message := grows(noisy(base, 2)); got != "" {
			t.Fatal(message)
		}
		if got, _ := jitters(noisy(base, float64(1+random.IntN(2)))); got == "" {
			t.Fatalf("fixed waits from %v passed for jitter", base)
		}
	}
}
