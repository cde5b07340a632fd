package terminal

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	frameTime   = 100 * time.Millisecond
	mostRunning = 6
)

// An activity is a trial that has not finished.
type activity struct {
	name   string
	order  int
	since  time.Time
	policy string // the one on which a person is deciding
}

// tick redraws on a timer, so that drawing costs the same however fast trials finish.
func (p *Printer) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.ended {
		p.frame++
		p.flush()
		p.redraw.Reset(frameTime)
	}
}

// flush writes the pending lines, and the live area under them, in one write so that nothing flickers.
func (p *Printer) flush() {
	if p.pauses > 0 && !p.ended {
		return
	}
	text := p.erase() + p.pending.out.String()
	p.pending.out.Reset()
	if p.redraw != nil && !p.ended {
		area := p.liveArea()
		text, p.drawn = text+string(area), bytes.Count(area, []byte("\n"))
	}
	p.write(text)
}

func (p *Printer) write(text string) {
	if text != "" {
		_, _ = io.WriteString(p.w, text)
	}
}

// erase returns the escapes that take the live area off the screen.
func (p *Printer) erase() string {
	lines := p.drawn
	if p.drawn = 0; lines == 0 {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", lines)
}

// liveColumns leaves the last column free: a line that wrapped would not be erased.
func (p *page) liveColumns() int { return max(1, cmp.Or(p.Width, 80)-1) }

func (p *Printer) liveArea() []byte {
	area := page{Options: p.pending.Options}
	columns := area.liveColumns()
	length := min(24, columns/4)
	filled := min(length, length*p.done/max(1, p.total))
	bar := []span{cyan.of(strings.Repeat("█", filled)), dim.of(strings.Repeat("░", length-filled)), bold.f(" %d/%d  ", p.done, p.total)}
	area.clipped(columns, append(bar, p.progress()...)...)

	// Those that need a person come first, then the oldest.
	running := slices.SortedFunc(maps.Values(p.running), func(a, b *activity) int {
		return cmp.Or(min(1, len(b.policy))-min(1, len(a.policy)), a.order-b.order)
	})
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	for _, a := range running[:min(len(running), mostRunning)] {
		age := dim.f(" %s", time.Since(a.since).Truncate(time.Second))
		if a.policy != "" {
			area.clipped(columns, yellow.of("? "), plain.of(a.name), yellow.of(" waits for a person: "+a.policy), age)
		} else {
			area.clipped(columns, cyan.f("%c ", spinner[p.frame%len(spinner)]), plain.of(a.name), age)
		}
	}
	if rest := len(running) - mostRunning; rest > 0 {
		area.clipped(columns, dim.f("  and %d more", rest))
	}
	return area.out.Bytes()
}
