// Package traces exports each finished trial as one OpenTelemetry trace.
package traces

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/preflight/preflight/engine/record"
)

// flushWithin keeps a collector that is down from holding up the verdict.
const flushWithin = 5 * time.Second

// An Exporter sends traces in the background. The nil Exporter sends none.
type Exporter struct {
	provider *sdk.TracerProvider
	run      *record.Manifest
	warn     func(error)
}

// Open returns an exporter if the standard variables name a collector, and else nil. Trouble with it only warns.
func Open(ctx context.Context, run *record.Manifest, warn func(string)) *Exporter {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	chosen := os.Getenv("OTEL_TRACES_EXPORTER")
	if strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || !strings.Contains(chosen, "otlp") && (chosen != "" || setting("ENDPOINT") == "") {
		return nil
	}
	var once sync.Once
	e := &Exporter{run: run, warn: func(err error) {
		once.Do(func() { warn(fmt.Sprintf("some traces were not exported: %v; check OTEL_EXPORTER_OTLP_ENDPOINT", err)) })
	}}
	var exporter sdk.SpanExporter
	var err error
	if setting("PROTOCOL") == "grpc" {
		exporter, err = otlptracegrpc.New(ctx)
	} else {
		exporter, err = otlptracehttp.New(ctx)
	}
	if err != nil {
		e.warn(err)
		return nil
	}
	// What cannot be read of OTEL_RESOURCE_ATTRIBUTES is left out, and the rest is kept.
	about, _ := resource.New(ctx, resource.WithAttributes(attribute.String("service.name", "preflight")), resource.WithFromEnv())
	e.provider = sdk.NewTracerProvider(
		sdk.WithResource(about), sdk.WithSampler(sdk.AlwaysSample()), sdk.WithIDGenerator(trialIDs{}),
		sdk.WithBatcher(warning{exporter, e.warn}, sdk.WithMaxQueueSize(1<<15), sdk.WithBatchTimeout(time.Second)),
	)
	return e
}

// Close sends what is left.
func (e *Exporter) Close() {
	if e == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushWithin)
	defer cancel()
	if err := e.provider.Shutdown(ctx); err != nil {
		e.warn(err)
	}
}

// warning reports a failed export itself, where the SDK would write to the log.
type warning struct {
	sdk.SpanExporter
	warn func(error)
}

func (w warning) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	if err := w.SpanExporter.ExportSpans(ctx, spans); err != nil {
		w.warn(err)
	}
	return nil
}

// Parent returns the TRACEPARENT of a trial. Its ids come from the trial's,
// so the agent can have them before the span exists.
func Parent(trialID string) string {
	traceID, spanID := idsOf(trialID, 0)
	return fmt.Sprintf("00-%s-%s-01", traceID, spanID)
}

func idsOf(trialID string, span int) (trace.TraceID, trace.SpanID) {
	whole, part := sha256.Sum256([]byte(trialID)), sha256.Sum256(fmt.Appendf(nil, "%s %d", trialID, span))
	return trace.TraceID(whole[:16]), trace.SpanID(part[:8])
}

// A numbering, in a context, names the trial and counts its spans.
type numbering struct {
	trialID string
	spans   int
}

type trialIDs struct{}

func (trialIDs) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	n := ctx.Value(trialIDs{}).(*numbering)
	n.spans++
	return idsOf(n.trialID, n.spans-1)
}

func (ids trialIDs) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	_, id := ids.NewIDs(ctx)
	return id
}
