// Package story puts a trial into words, once, for the terminal and the page to draw.
package story

import (
	"fmt"
	"time"
)

// A Tone says how a span is drawn. The page's script knows these values.
type Tone string

// The tones.
const (
	Plain  Tone = ""
	Strong Tone = "strong"
	Good   Tone = "good"
	Warn   Tone = "warn"
	Alarm  Tone = "alarm"
	Bad    Tone = "bad"
	Odd    Tone = "odd"
	Dim    Tone = "dim"
	Number Tone = "number" // as in "event 2"
	Quoted Tone = "quoted" // others' text, of any length
	Data   Tone = "data"   // a JSON value, of any length
)

// A Span is a string in one tone or, for Data, any JSON value. It is not yet safe to print.
type Span struct {
	Tone  Tone
	Value any
}

// A Phrase is spans that read as one.
type Phrase []Span

func (t Tone) of(value any) Span { return Span{t, value} }

func (t Tone) f(format string, args ...any) Span { return Span{t, fmt.Sprintf(format, args...)} }

// with adds the spans if the condition holds.
func (p Phrase) with(condition bool, spans ...Span) Phrase {
	if condition {
		return append(p, spans...)
	}
	return p
}

// TimeLayout is how a moment is written.
const TimeLayout = "2006-01-02 15:04:05 MST"

// Duration writes a time with no more digits than a reader wants.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// Millis is Duration for the times that records hold.
func Millis(ms float64) string { return Duration(time.Duration(ms * float64(time.Millisecond))) }
