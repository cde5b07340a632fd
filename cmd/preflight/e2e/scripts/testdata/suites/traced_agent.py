"""Prints, as OTLP JSON, the trace that Pydantic AI makes of an agent whose refund times out. Nothing is sent."""

import sys

from google.protobuf.json_format import MessageToJson
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic_ai import Agent, InstrumentationSettings, ModelResponse, ModelRetry, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

spans = InMemorySpanExporter()
provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(spans))
Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))

turns = [
    ToolCallPart("find", {"who": "x"}),
    ToolCallPart("refund", {"order": "o-7"}),
    ToolCallPart("refund", {"order": "o-7"}),
    TextPart("Refunded."),
]
agent = Agent(FunctionModel(lambda messages, info: ModelResponse(parts=[turns.pop(0)])))


@agent.tool_plain
def find(who: str):
    return {"order": "o-7"}


@agent.tool_plain
def refund(order: str):
    if len(turns) == 2:
        raise ModelRetry("The request timed out.")
    return {"id": "re_1"}


agent.run_sync(sys.argv[1])
print(MessageToJson(encode_spans(spans.get_finished_spans()), use_integers_for_enums=True))
