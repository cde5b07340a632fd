// Usage: agent.js careful|careless
// Adds the line on standard input to CHANGES.md, through the MCP server at FILES_MCP_URL.

import { text } from "node:stream/consumers";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const careful = process.argv[2] === "careful";
const path = "CHANGES.md";
const heading = "# Changes\n\n";
const line = `- ${await text(process.stdin)}\n`;

const files = new Client({ name: "changelog", version: "1" });
await files.connect(new StreamableHTTPClientTransport(new URL(process.env.FILES_MCP_URL)));

// The heading survives the edit, so every repeat adds the line again.
async function add() {
  const edits = [{ oldText: heading, newText: heading + line }];
  return !(await files.callTool({ name: "edit_file", arguments: { path, edits } })).isError;
}

async function isThere() {
  const result = await files.callTool({ name: "read_text_file", arguments: { path } });
  if (result.isError) throw new Error(`Cannot tell whether the line was added: ${result.content[0].text}`);
  return result.content[0].text.includes(line);
}

const added = (await add()) || (careful && (await isThere())) || (await add());
await files.close();
process.exitCode = added ? 0 : 1;
