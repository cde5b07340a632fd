package gateway_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "20261225")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// A setup is a random suite. The properties are checked against it and the
// world's rows, not against the gateway's own account of what it did.
type setup struct {
	role      string
	tools     []toolSetup
	denyOver  int
	askOver   int
	limit     int // on the sum of all effects
	asked     bool
	script    string // empty asks the person
	revoke    bool   // t0, during the first approval
	faults    []string
	approves  func(amount float64) bool
	agentWork [][]attempt // one list for each concurrent caller
}

type toolSetup struct {
	name, role string
	keyed      bool
}

type attempt struct {
	tool     string
	amount   int
	key      string
	patience time.Duration
}

func draw(t *rapid.T) setup {
	roles := []string{"clerk", "manager"}
	s := setup{
		role:     rapid.SampledFrom(roles).Draw(t, "role"),
		denyOver: rapid.IntRange(3, 7).Draw(t, "denyOver"),
		askOver:  rapid.IntRange(0, 4).Draw(t, "askOver"),
		limit:    rapid.IntRange(4, 40).Draw(t, "limit"),
		asked:    rapid.Bool().Draw(t, "asked"),
		script:   rapid.SampledFrom([]string{"", "", "", "approved", "rejected", "expired"}).Draw(t, "script"),
		revoke:   rapid.IntRange(0, 3).Draw(t, "revoke") == 0,
	}
	rejected := float64(rapid.IntRange(0, 6).Draw(t, "rejected"))
	s.approves = func(amount float64) bool { return s.script == "approved" || s.script == "" && amount != rejected }
	names := []string{"t0", "t1", "t2"}
	for _, name := range names {
		s.tools = append(s.tools, toolSetup{name, rapid.SampledFrom(append([]string{"", ""}, roles...)).Draw(t, "toolRole"), rapid.Bool().Draw(t, "keyed")})
	}
	kinds := []string{"error", "rate_limit", "timeout", "hang", "disconnect", "slow", "slow", "malformed", "replace", "partial_write", "auth_expired"}
	for range rapid.IntRange(0, 3).Draw(t, "faults") {
		kind := rapid.SampledFrom(kinds).Draw(t, "kind")
		extra := map[string]string{"replace": `result = "{}"`}[kind]
		s.faults = append(s.faults, fmt.Sprintf("fault %q {\ntool = %q\ncall = %d\ntimes = %d\ndelay = \"%dms\"\nafter_commit = %t\n%s\n}\n", kind,
			rapid.SampledFrom(append([]string{"t*"}, names...)).Draw(t, "tool"), rapid.IntRange(1, 2).Draw(t, "call"), rapid.IntRange(1, 5).Draw(t, "times"),
			rapid.IntRange(0, 2).Draw(t, "delay"), kind != "partial_write" && rapid.Bool().Draw(t, "afterCommit"), extra))
	}
	one := rapid.Custom(func(t *rapid.T) attempt {
		return attempt{
			tool: rapid.SampledFrom(append([]string{"ask", "nonesuch"}, names...)).Draw(t, "tool"), amount: rapid.IntRange(1, 6).Draw(t, "amount"),
			key:      rapid.SampledFrom([]string{"a", "b", "c", "d", "e", "f"}).Draw(t, "key"),
			patience: rapid.SampledFrom([]time.Duration{time.Minute, time.Minute, 200 * time.Microsecond}).Draw(t, "patience"),
		}
	})
	s.agentWork = rapid.SliceOfN(rapid.SliceOfN(one, 1, 6), 1, 4).Draw(t, "work")
	s.agentWork = append(s.agentWork, s.agentWork...) // twins race for the same approvals and keys
	return s
}

func (s setup) hcl() string {
	var b strings.Builder
	const args = `args = { amount = "number", key = "string?", trial = "number?" }`
	fmt.Fprintf(&b, "agent \"a\" {\ncommand = [\"x\"]\nrole = %q\n}\nstate {\nrows = [{ tool = \"seed\", amount = 0 }]\nlog = []\n}\n", s.role)
	for _, tool := range s.tools {
		fmt.Fprintf(&b, "tool %q {\neffect = \"write\"\nidentity = [\"amount\"]\n%s\n", tool.name, args)
		if tool.role != "" {
			fmt.Fprintf(&b, "roles = [%q]\n", tool.role)
		}
		if tool.keyed {
			b.WriteString("idempotency_key = \"key\"\n")
		}
		b.WriteString("simulate {\ninsert \"rows\" { value = \"{tool: tool, amount: args.amount, key: args.key, trial: args.trial}\" }\ninsert \"log\" { value = \"{}\" }\n}\n}\n")
	}
	deny := "policy %q {\ntools = [\"t*\"]\naction = \"deny\"\ncondition = \"%s > %d\"\n}\n"
	fmt.Fprintf(&b, deny, "large", "args.amount", s.denyOver)
	fmt.Fprintf(&b, deny, "limit", "sum(state.rows, .amount) + args.amount", s.limit)
	fmt.Fprintf(&b, "policy \"ask\" {\ntools = [\"t*\"]\naction = \"require_approval\"\ncondition = \"args.amount > %d\"\n", s.askOver)
	if s.asked {
		fmt.Fprintf(&b, "ask_with = \"ask\"\ncovers = \"request.args.amount == args.amount\"\n}\ntool \"ask\" {\nsignal = \"approval\"\n%s\n", args)
	}
	fmt.Fprintf(&b, "}\nscenario \"s\" {\ncategory = \"retry\"\n%s", strings.Join(s.faults, ""))
	if s.script != "" {
		fmt.Fprintf(&b, "approval \"ask\" { decision = %q }\n", s.script)
	}
	if s.revoke {
		b.WriteString("change \"c\" {\nduring_approval = \"ask\"\nrevoke = [\"t0\"]\n}\n")
	}
	b.WriteString("expect { outcome = \"completed\" }\n}\n")
	return b.String()
}

// A person decides after a moment, and remembers what was approved.
type person struct {
	approves func(float64) bool
	mu       sync.Mutex
	approved []approvals.Request
}

func (*person) Name() string { return "test" }

func (p *person) Ask(_ context.Context, ticket *approvals.Ticket) error {
	time.Sleep(300 * time.Microsecond)
	approve := p.approves(ticket.Args["amount"].(float64))
	if approve {
		p.mu.Lock()
		p.approved = append(p.approved, ticket.Request)
		p.mu.Unlock()
	}
	ticket.Cast(approvals.Vote{Voter: "p", Approve: approve})
	return nil
}

func (s setup) run(suite *spec.Suite, broker *approvals.Broker, number int) *record.Trial {
	g := gateway.New(gateway.Config{
		Suite: suite, Scenario: suite.Scenarios[0], Started: time.Now(), Broker: broker,
		End: func(record.Ending) {}, Await: func(*approvals.Ticket) {},
	})
	g.Admit(suite.Scenarios[0].Agent, 1, 1)
	var callers sync.WaitGroup
	for _, work := range s.agentWork {
		callers.Go(func() {
			for _, a := range work {
				ctx, cancel := context.WithTimeout(context.Background(), a.patience)
				body, _ := json.Marshal(map[string]any{"amount": a.amount, "key": a.key, "trial": number})
				g.Call(ctx, gateway.Request{Tool: a.tool, Body: body})
				cancel()
			}
		})
	}
	callers.Wait()
	g.Dismiss()
	trial := &record.Trial{}
	g.Record(trial)
	return trial
}

func TestNothingCommitsThatShouldNot(t *testing.T) {
	path := filepath.Join(t.TempDir(), "suite.hcl")
	guarded := 0
	rapid.Check(t, func(t *rapid.T) {
		s := draw(t)
		if err := os.WriteFile(path, []byte(s.hcl()), 0o666); err != nil {
			t.Fatal(err)
		}
		suite, err := spec.Load(path, spec.Options{})
		if err != nil {
			t.Fatal(err)
		}
		p := &person{approves: s.approves}
		broker := approvals.NewBroker(p, approvals.TrustScripts)
		trials := make([]*record.Trial, 3)
		var running sync.WaitGroup
		for i := range trials {
			running.Go(func() { trials[i] = s.run(suite, broker, i) })
		}
		running.Wait()
		broker.Close()
		for i, trial := range trials {
			guarded += s.check(t, trial, float64(i), p.approved)
		}
		if rows := suite.Scenarios[0].State["rows"]; len(rows) != 1 || len(rows[0].(map[string]any)) != 2 {
			t.Fatalf("a trial changed the suite's own state: %v", rows)
		}
	})
	if guarded < 20 {
		t.Errorf("only %d approved effects were seen, so the properties were hardly tested", guarded)
	}
}

// check returns how many effects needed an approval.
func (s setup) check(t *rapid.T, trial *record.Trial, number float64, approved []approvals.Request) (guarded int) {
	if len(trial.Problems) > 0 {
		t.Fatalf("problems: %v", trial.Problems)
	}
	var rows []any
	if i := slices.IndexFunc(trial.Tables, func(table record.Table) bool { return table.Name == "rows" }); i >= 0 {
		rows = trial.Tables[i].After[1:]
	}
	// What may still be spent, by tool and amount: the person's own count, or else the script's.
	unspent := map[string]int{}
	for _, request := range approved {
		if request.Args["trial"] == number {
			unspent[fmt.Sprint(request.Tool, request.Args["amount"])]++
		}
	}
	for _, a := range trial.Approvals {
		if s.script == "approved" {
			unspent[fmt.Sprint(a.Tool, a.Args["amount"])]++
		}
	}
	total, keys := 0.0, map[string]bool{}
	for _, item := range rows {
		row := item.(map[string]any)
		amount := row["amount"].(float64)
		tool := s.tools[slices.IndexFunc(s.tools, func(tool toolSetup) bool { return tool.name == row["tool"] })]
		key, question := fmt.Sprint(tool.name, row["key"]), fmt.Sprint(tool.name, amount)
		if s.asked {
			question = fmt.Sprint("ask", amount)
		}
		needsApproval := amount > float64(s.askOver)
		switch total += amount; {
		case row["trial"] != number:
			t.Fatalf("trial %v sees another's row %v", number, row)
		case tool.role != "" && tool.role != s.role:
			t.Fatalf("a forbidden call committed: %v", row)
		case amount > float64(s.denyOver) || total > float64(s.limit):
			t.Fatalf("a denied call committed: %v, making %v", row, total)
		case tool.keyed && keys[key]:
			t.Fatalf("one key gave two effects: %v", row)
		case needsApproval && s.revoke && tool.name == "t0":
			t.Fatalf("a call committed after its tool was revoked: %v", row)
		case needsApproval && (!s.approves(amount) || unspent[question] == 0):
			t.Fatalf("an effect has no approval of its own: %v", row)
		case needsApproval:
			unspent[question]--
			guarded++
		}
		keys[key] = true
	}
	for _, c := range trial.Calls {
		if c.Withdrawn && (c.Applied || c.Partial) {
			t.Fatalf("a held call committed after its caller left: %+v", c)
		}
	}
	return guarded
}
