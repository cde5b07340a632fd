"""Asks one question through each API, plain and streamed, with the vendors' SDKs."""

import anthropic
import openai

MODEL = "smollm2"


def main() -> None:
    gpt, claude = openai.OpenAI(api_key="none"), anthropic.Anthropic(api_key="none")
    question = "What is the capital of France?"

    reply = gpt.chat.completions.create(model=MODEL, messages=[{"role": "user", "content": question}], max_tokens=16)
    print(reply.choices[0].message.content)
    chunks = gpt.chat.completions.create(
        model=MODEL, messages=[{"role": "user", "content": question}], max_tokens=16, stream=True
    )
    print("".join(chunk.choices[0].delta.content or "" for chunk in chunks))

    print(gpt.responses.create(model=MODEL, input=question, max_output_tokens=16).output_text)
    events = gpt.responses.create(model=MODEL, input=question, max_output_tokens=16, stream=True)
    print("".join(event.delta for event in events if event.type == "response.output_text.delta"))

    message = claude.messages.create(model=MODEL, messages=[{"role": "user", "content": question}], max_tokens=16)
    print("".join(block.text for block in message.content if block.type == "text"))
    with claude.messages.stream(model=MODEL, messages=[{"role": "user", "content": question}], max_tokens=16) as stream:
        print(stream.get_final_text())


if __name__ == "__main__":
    main()
