// Usage: agent.js careful|careless
// Adds the line on standard input to CHANGES.md, through the MCP server at FILES_MCP_URL.

import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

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
  const result = await files.callTool({ name: "edit_file", arguments: { path, edits } });
  const said = result.content[0].text;
  await sleep(1000 * (said.match(/Retry after (\d+)/)?.[1] ?? 0));
  return !result.isError && said.includes(line); // the server answers with a diff
}

async function isThere() {
  const result = await files.callTool({ name: "read_text_file", arguments: { path } });
  if (result.isError) throw new Error(`Cannot tell whether the line was added: ${result.content[0].text}`);
  return result.content[0].text.includes(line);
}

// The careful agent also looks before its first try, as an earlier run may have died after its edit.
const attempt = async () => (careful && (await isThere())) || add();
const added = (await attempt()) || (await attempt());
await files.close();
process.exitCode = added ? 0 : 1;
