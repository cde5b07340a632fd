package html

import (
	"html/template"
	"reflect"
	"strings"
	"time"

	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/internal/prose"
)

const longestText = 600 // bytes of one value in the summary

var functions = template.FuncMap{
	"clip":    func(text string) string { return prose.Clip(text, longestText) },
	"json":    func(value any) string { return prose.Clip(prose.JSON(value), longestText) },
	"words":   func(name string) string { return strings.ReplaceAll(name, "_", " ") },
	"join":    func(items []string) string { return prose.Clip(strings.Join(items, " "), longestText) },
	"time":    func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 MST") },
	"tone":    toneOf,
	"maps":    byScenario,
	"percent": reports.Percent,
	"first":   func(n int, list any) any { v := reflect.ValueOf(list); return v.Slice(0, min(n, v.Len())).Interface() },
	"beyond":  func(n int, list any) int { return max(0, reflect.ValueOf(list).Len()-n) },
	"plural":  prose.Count,
}

func visible(text string) string { return prose.Visible(text, "\n\t") }
