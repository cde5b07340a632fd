"""Asks once through each API that its input names, with the vendors' SDKs, and prints what it understood."""

import json
import sys

import anthropic
import openai

gpt, claude = openai.OpenAI(), anthropic.Anthropic()
ASK = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}


def chat(stream):
    if stream:
        with gpt.chat.completions.stream(**ASK) as events:
            message = events.get_final_completion().choices[0].message
    else:
        message = gpt.chat.completions.create(**ASK).choices[0].message
    return message.content, [(c.function.name, json.loads(c.function.arguments)) for c in message.tool_calls or []]


def responses(stream):
    if stream:
        with gpt.responses.stream(model="m", input="Hello") as events:
            reply = events.get_final_response()
    else:
        reply = gpt.responses.create(model="m", input="Hello")
    return reply.output_text, [(c.name, json.loads(c.arguments)) for c in reply.output if c.type == "function_call"]


def messages(stream):
    if stream:
        with claude.messages.stream(max_tokens=9, **ASK) as events:
            blocks = events.get_final_message().content
    else:
        blocks = claude.messages.create(max_tokens=9, **ASK).content
    return blocks[0].text, [(b.name, b.input) for b in blocks if b.type == "tool_use"]


for line in sys.stdin:
    api, mode = line.split()
    try:
        print(*globals()[api](mode == "streamed"))
    except Exception as error:
        print(type(error).__name__)
