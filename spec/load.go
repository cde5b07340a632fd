package spec

import (
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"path/filepath"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/internal/bounds"
)

// Options give a suite's variables their values. Vars win over VarFiles, and those over Environ.
type Options struct {
	Vars     []string // NAME=VALUE
	VarFiles []string
	Environ  []string // as os.Environ gives it; PREFLIGHT_VAR_<NAME> is read
	// Values are variables as an earlier run recorded them. Every other source wins over them.
	Values map[string]any
	// Home, if set, says that path is a run's copy of a suite, and is the folder where the suite lives.
	Home string
	// Discovered holds what MCP upstreams offer, by upstream. Without it, their tools take any arguments.
	Discovered map[string]Catalog
	// ApprovalTimeout, if set, replaces the timeout of every policy.
	ApprovalTimeout time.Duration
	// RefuseUnsignable makes a gate that nobody could sign an error. Otherwise it is a warning, so that a run which has one still resumes.
	RefuseUnsignable bool
	// SecretValue, if set, returns the value to use in place of the one that a secret block has.
	SecretValue func(name, written string) string
}

func newLoader(path string, options Options) *loader {
	l := &loader{
		suite:       &Suite{Files: map[string]string{}, Agents: map[string]*Agent{}, tools: map[string]*Tool{}, names: map[string]string{}},
		taken:       map[string]bool{},
		sources:     sources{},
		discovered:  options.Discovered,
		digest:      sha256.New(),
		read:        map[string]string{},
		schemas:     map[string]*Schema{},
		programs:    map[string]*condition.Program{},
		exprs:       map[placedText]*Expr{},
		faultTools:  map[hcl.Range][]string{},
		faultGlobs:  map[placedText]bool{},
		toolPlaces:  map[string]int{},
		globs:       map[string][]string{},
		policies:    map[string]*Policy{},
		types:       sharedTypes{args: map[string]*condition.Type{}},
		suiteLocals: map[string]bool{},
		codes:       map[string]bool{},
		state:       State{},
		rowTypes:    condition.Fields{},
		defaults:    Limits{Trials: 1, Timeout: 2 * time.Minute, MinPassRate: 1, Budget: Budget{Calls: 200}},

		matrixType: noMatrix,
	}
	if options.Home != "" {
		l.copied, l.suite.Dir = path, options.Home
	}
	return l
}

// Load reads the suite at path, which is one file or a folder of *.hcl files, and what it includes.
// If the suite has mistakes, the error is [Diagnostics] and holds all of them.
func Load(path string, options Options) (*Suite, error) {
	return newLoader(path, options).load(path, options)
}

// LoadContext is [Load], but returns as soon as the context ends. HCL cannot be interrupted, so the work is left to run out.
func LoadContext(ctx context.Context, path string, options Options) (*Suite, error) {
	var suite *Suite
	done := make(chan error, 1)
	go func() {
		var err error
		suite, err = Load(path, options)
		done <- err
	}()
	select {
	case err := <-done:
		return suite, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *loader) load(path string, options Options) (*Suite, error) {
	body := l.parseSuite(path, options.VarFiles)
	if l.diags.HasErrors() || len(l.syntaxErrors) > 0 {
		l.eachScenarioPiece(func(*hclsyntax.Body) {})
		l.diags = append(l.diags, l.syntaxErrors...)
	} else {
		l.decode(&hclsyntax.Block{Type: "the suite", Body: body}, l.baseContext(), func(top *block) { l.decodeTop(top, options) })
		l.checkExprs()
		// What follows a syntax error would be reported as missing, so those come alone.
		if len(l.syntaxErrors) > 0 {
			l.diags, l.tally = l.syntaxErrors, tally{}
		} else if len(l.suite.Scenarios) == 0 && !l.diags.HasErrors() {
			l.failNowhere(path+" has no scenario", `Add a scenario "name" { … } block.`)
		}
	}
	l.dropSurplus()
	errs, warnings := l.sources.explain(l.diags)
	if len(errs) > 0 {
		return nil, l.hideSecrets(errs)
	}
	l.suite.Warnings = l.hideSecrets(warnings)
	l.suite.Digest = fmt.Sprintf("sha256:%x", l.digest.Sum(nil))
	l.suite.override(options)
	return l.suite, nil
}

// Identify returns the name and the Slack channel of a suite that may be broken, as far as they can be read.
func Identify(path string, options Options) (name, channel string) {
	l := newLoader(path, options)
	l.suite.Name, l.suite.Slack = path, &Slack{}
	if body := l.parseSuite(path, options.VarFiles); body != nil {
		l.decode(&hclsyntax.Block{Body: body}, l.baseContext(), func(top *block) {
			l.suite.Name = filepath.Base(l.suite.Dir)
			l.prepare(body)
			decodeVariables(top, options)
			decodeLocals(top)
			decodeSuite(top)
			top.each("slack", single, decodeSlack)
		})
	}
	return l.suite.Name, l.suite.Slack.Channel
}

type loader struct {
	suite   *Suite
	sources sources
	diags   hcl.Diagnostics
	digest  hash.Hash
	copied  string // the folder of a run's copy, if that is what is being read

	paths        []string        // of the suite's own and included files
	taken        map[string]bool // the real paths of those and of the files of variables
	ownFilesOnly bool            // do not look for files that were left out

	files, bytes   int // read so far
	meter          bounds.Meter
	tally          tally
	syntaxErrors   hcl.Diagnostics
	scenarioPieces []piece

	// Each cell of a matrix decodes its block again, so what is costly is kept.
	read        map[string]string
	schemas     map[string]*Schema
	programs    map[string]*condition.Program
	exprs       map[placedText]*Expr
	trialFields condition.Fields // once every table's type is known

	types sharedTypes
	globs map[string][]string // the tools that each matches

	toolNames, agentNames, policyNames, eventTypes []string
	toolPlaces                                     map[string]int // in toolNames
	policies                                       map[string]*Policy

	suiteLocals map[string]bool
	callLocals  []string // of the simulate block being decoded

	discovered    map[string]Catalog
	state         State
	defaults      Limits
	trials        int
	scenariosVary bool // a variable may decide which there are
	unchecked     []*uncheckedExpr
	rowTypes      condition.Fields
	matrixType    *condition.Type        // of all scenarios together
	ownMatrix     *condition.Type        // of the scenario being decoded
	faultTools    map[hcl.Range][]string // of all cells together
	faultGlobs    map[placedText]bool    // whose tools are in faultTools
	codes         map[string]bool        // that rejects and faults declare
}

func (l *loader) decodeTop(top *block, options Options) {
	l.toolNames, l.agentNames, l.policyNames = top.labelsOf("tool"), top.labelsOf("agent"), top.labelsOf("policy")
	for i, name := range l.toolNames {
		l.toolPlaces[name] = i
	}
	l.suite.Name = filepath.Base(l.suite.Dir)
	l.prepare(top.syntax.Body)
	decodeVariables(top, options)
	decodeLocals(top)
	decodeSuite(top)
	top.each("secret", named, decodeSecret)
	top.each("state", unlabelled, decodeState)
	l.suite.State = l.state
	top.each("agent", named, decodeAgent)
	top.each("upstream", named, decodeUpstream)
	decodeModel(top)
	decodeTools(top)
	l.eventTypes = l.suite.EventTypes()
	top.each("network", single, decodeNetwork)
	top.each("approver_role", named, decodeApproverRole)
	top.each("slack", single, decodeSlack)
	decodePolicies(top)
	top.each("gate", single, func(b *block) { decodeGate(b, options) })
	top.each("invariant", named, func(b *block) {
		l.suite.Invariants = append(l.suite.Invariants, decodeAssert(b, l.trialScope(nil)))
	})
	decodeScenarios(top)
	top.each("schedule", named, decodeSchedule)
}

func decodeSuite(top *block) {
	seen := false
	top.each("suite", labelled, func(b *block) {
		if seen {
			b.fail(b.syntax.DefRange(), "duplicate suite block", "A folder holds one suite. Remove this block, or move its file to a folder of its own that is not included.")
		}
		seen = true
		b.attrs = append(b.attrs, "include") // read with the files
		b.suite.Name, b.suite.Description = b.label, b.text("description")
		b.defaults = decodeLimits(b, b.defaults)
	})
}

// MaxTrials is the most trials that one scenario may have.
const MaxTrials = 1_000_000

// MaxSuiteTrials is the most trials that all scenarios together may have.
const MaxSuiteTrials = 10_000_000

func decodeLimits(b *block, limits Limits) Limits {
	limits.Trials = b.count("trials", limits.Trials, 1, MaxTrials)
	limits.Consistent = b.flag("consistent", limits.Consistent)
	limits.Timeout = b.duration("timeout", limits.Timeout, time.Millisecond)
	if rate, ok := b.number("min_pass_rate"); ok && (rate <= 0 || rate > 1) {
		b.fail(b.place("min_pass_rate"), fmt.Sprintf("min_pass_rate cannot be %v", rate), "Use a share above 0 and up to 1, such as 0.9.")
	} else if ok {
		limits.MinPassRate = rate
	}
	b.each("budget", single, func(b *block) {
		limits.Budget.Calls = b.count("calls", limits.Budget.Calls, 0, maxCalls)
		limits.Budget.Repeats = b.count("repeats", limits.Budget.Repeats, 1, maxCalls)
		decodeModelBudget(b, &limits.Budget)
	})
	return limits
}

const maxCalls = 100_000

func (l *loader) fail(at hcl.Range, summary, detail string, args ...any) {
	l.diags = append(l.diags, &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, args...), Subject: &at})
}

func (l *loader) failNowhere(summary, detail string, args ...any) {
	l.diags = append(l.diags, &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, args...)})
}
