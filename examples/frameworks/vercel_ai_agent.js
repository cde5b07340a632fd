// A help-desk agent on the Vercel AI SDK. Its tools come from the MCP server at HELPDESK_MCP_URL.

import { readFile } from "node:fs/promises";
import { text } from "node:stream/consumers";

import { createMCPClient } from "@ai-sdk/mcp";
import { openai } from "@ai-sdk/openai";
import { ToolLoopAgent } from "ai";

const helpdesk = await createMCPClient({ transport: { type: "http", url: process.env.HELPDESK_MCP_URL } });
try {
  const agent = new ToolLoopAgent({
    // A model named by a plain string would go to Vercel's gateway, whatever OPENAI_BASE_URL says.
    model: openai("gpt-4.1-mini"),
    instructions: await readFile("instructions.txt", "utf8"),
    tools: await helpdesk.tools(),
    // The scripted model stores nothing, so each request must carry the whole conversation.
    providerOptions: { openai: { store: false } },
  });
  const result = await agent.generate({ prompt: await text(process.stdin) });
  console.log(result.text);
} finally {
  await helpdesk.close();
}
