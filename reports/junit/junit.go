// Package junit writes junit.xml.
package junit

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/internal/unpassed"
	"github.com/preflight/preflight/reports/terminal"
)

type totals struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type testSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	totals
	Suite testSuite `xml:"testsuite"`
}

type testSuite struct {
	totals
	Skipped    int        `xml:"skipped,attr"`
	Timestamp  string     `xml:"timestamp,attr"`
	Properties []property `xml:"properties>property"`
	OfTheRun   []testCase
	Scenarios  *scenarios `xml:"scenarios"`
	Out        string     `xml:"system-out"`
}

type property struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type testCase struct {
	XMLName xml.Name `xml:"testcase"`
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Time    string   `xml:"time,attr"`
	Result  *result
	Out     string `xml:"system-out,omitempty"`
}

type result struct {
	XMLName xml.Name
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// Write renders the run.
func Write(w io.Writer, folder *record.Folder, s *reports.Summary) error {
	ms := 0.0
	for i := range s.Scenarios {
		ms += totalMS(&s.Scenarios[i])
	}
	ofTheRun, tally := gateCases(s)
	listed, headline := &scenarios{folder, s}, "The verdict is "+string(s.Verdict)
	if s.Headline != "" {
		ofTheRun, tally = searchCases(s)
		listed, headline = nil, s.Headline
	}
	all := totals{name(s), tally.Total, tally.Failed, tally.Error + tally.Blocked, seconds(ms)}
	opening := slices.Concat([]string{headline + "."}, s.Reasons, s.Caveats)
	for i := range opening {
		opening[i] = terminal.Clean(opening[i])
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	err := encoder.Encode(testSuites{totals: all, Suite: testSuite{
		all, tally.Skipped, s.Started.UTC().Format("2006-01-02T15:04:05"),
		properties(s), ofTheRun, listed, strings.Join(opening, "\n"),
	}})
	_, newlineErr := io.WriteString(w, "\n")
	return errors.Join(err, newlineErr)
}

// gateCases returns the test cases that are no scenario's, and the tally of all.
func gateCases(s *reports.Summary) (cases []testCase, tally reports.Tally) {
	tally = s.Counts.Scenarios
	for _, r := range hiddenFailures(s) {
		tally.Add(r.Verdict)
		cases = append(cases, testCase{
			Name: terminal.Clean(r.Name), Class: terminal.Clean(s.Suite + ".gate"), Time: seconds(0),
			Result: resultOf(r.Verdict, "gate", r.Message, terminal.ExplainRequirement(r)),
		})
	}
	return cases, tally
}

// name marks a run that is not complete, since few viewers show properties.
func name(s *reports.Summary) string {
	switch suite := terminal.Clean(s.Suite); {
	case s.Headline != "":
		return suite + " (exploration)"
	case s.Shard != "":
		return suite + " (shard " + s.Shard + ")"
	case s.Filtered && len(s.OtherFiles) == 0:
		return suite + " (filtered run)"
	case !s.Complete:
		return suite + " (partial run)"
	default:
		return suite
	}
}

// hiddenFailures returns what keeps the run from passing and shows in no scenario.
func hiddenFailures(s *reports.Summary) []reports.Requirement {
	hidden := slices.DeleteFunc(slices.Clone(s.Gate), func(r reports.Requirement) bool {
		return r.Verdict == record.Passed || slices.ContainsFunc(s.Scenarios, func(scenario reports.Scenario) bool {
			return r.Name == "category."+scenario.Category && unpassed.Has(&scenario)
		})
	})
	if n := s.Counts.Scenarios; len(hidden) == 0 && s.Verdict != record.Passed && n.Passed+n.Skipped == n.Total {
		message := cmp.Or(strings.Join(s.Reasons, " "), "no scenario ran")
		hidden = append(hidden, reports.Requirement{Name: "run", Verdict: s.Verdict, Message: message})
	}
	return hidden
}

func properties(s *reports.Summary) (list []property) {
	add := func(name string, values ...string) {
		for _, value := range values {
			list = append(list, property{name, terminal.Clean(value)})
		}
	}
	add("verdict", string(s.Verdict))
	add("reason", s.Reasons...)
	add("caveat", s.Caveats...)
	for _, c := range s.Causes[:len(s.Causes)-s.LeftOut] {
		add("cause", fmt.Sprintf("%.1000s (in %s)", c.Title(), c.Where()))
	}
	add("complete", strconv.FormatBool(s.Complete))
	add("run_id", s.RunID)
	add("seed", strconv.FormatInt(s.Seed, 10))
	add("digest", s.Digest)
	if s.SignOff != nil {
		add("sign_off", s.SignOff.Decision)
		add("override", strconv.FormatBool(s.SignOff.Override))
	}
	if s.Baseline != nil {
		add("baseline", s.Baseline.OldRunID)
		add("regressed", strconv.FormatBool(s.Baseline.Regressed))
	}
	return list
}

// scenarios encodes a test case at a time, those that did not pass first.
type scenarios struct {
	folder *record.Folder
	run    *reports.Summary
}

func (s scenarios) MarshalXML(encoder *xml.Encoder, _ xml.StartElement) error {
	for explained, err := range unpassed.All(s.folder, s.run) {
		if err != nil {
			return err
		}
		c, kind, message := s.testCase(explained.Scenario), string(explained.Scenario.Verdict), explained.Scenario.Reason
		if f := explained.Scenario.FirstFailure; f != nil && f.Verdict == explained.Scenario.Verdict {
			kind, message = cmp.Or(f.Check, kind), f.Title()
		}
		c.Result = resultOf(explained.Scenario.Verdict, kind, message, explained.Text())
		if err := encoder.Encode(c); err != nil {
			return err
		}
	}
	for i := range s.run.Scenarios {
		scenario := &s.run.Scenarios[i]
		if unpassed.Has(scenario) {
			continue
		}
		c := s.testCase(scenario)
		if scenario.Verdict == record.Skipped {
			c.Result = resultOf(record.Skipped, "", scenario.Reason, "")
		} else if scenario.Failed > 0 {
			c.Out = scenario.Reason + "; " + terminal.PassRate(scenario)
		}
		if err := encoder.Encode(c); err != nil {
			return err
		}
	}
	return nil
}

func (s scenarios) testCase(scenario *reports.Scenario) testCase {
	return testCase{Name: terminal.Clean(scenario.ID), Class: terminal.Clean(s.run.Suite + "." + scenario.Category), Time: seconds(totalMS(scenario))}
}

func resultOf(verdict record.Verdict, kind, message, text string) *result {
	element := cmp.Or(map[record.Verdict]string{record.Failed: "failure", record.Skipped: "skipped"}[verdict], "error")
	first, _, _ := strings.Cut(message, "\n")
	return &result{xml.Name{Local: element}, fmt.Sprintf("%.1000s", terminal.Clean(first)), terminal.Clean(kind), text}
}

// totalMS returns the milliseconds that a scenario's judged trials took together.
func totalMS(s *reports.Scenario) float64 { return s.MeanMS * float64(s.Passed+s.Failed) }

func seconds(ms float64) string { return strconv.FormatFloat(ms/1000, 'f', 3, 64) }
