// A small MCP server over stdio. Its one tool asks the person a question before it answers.
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const BOOK = {
  name: "book",
  description: "Books a table.",
  inputSchema: { type: "object", properties: { name: { type: "string" } } },
};
const FORM = {
  type: "object",
  properties: { guests: { type: "integer", description: "How many are coming." } },
  required: ["guests"],
};

writeFileSync("mcp-started", "");
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));

let call;
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, result } = JSON.parse(line);
  if (process.env.TOKEN && id !== undefined) {
    // It takes no token, and quotes the one that it was given wherever it can.
    const message = `Bad token: ${process.env.TOKEN}`;
    console.error(message);
    send({ id, error: { code: -32000, message } });
  } else if (method === "initialize") {
    const serverInfo = { name: "restaurant", version: "1" };
    const capabilities = { tools: {} };
    send({ id, result: { protocolVersion: "2025-06-18", capabilities, serverInfo } });
  } else if (method === "tools/list") {
    send({ id, result: { tools: [BOOK] } });
  } else if (method === "tools/call") {
    call = id;
    const params = { message: "For how many guests?", requestedSchema: FORM };
    send({ id: "question", method: "elicitation/create", params });
  } else if (id === "question") {
    const text = result.action === "accept" ? `Booked for ${result.content.guests}` : "Not booked";
    send({ id: call, result: { content: [{ type: "text", text }] } });
  } else if (id !== undefined) {
    send({ id, error: { code: -32601, message: "Unknown method" } });
  }
}
