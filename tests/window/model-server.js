// A Chat Completions server on loopback, which keeps every request.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

export class ModelServer {
  requests = [];
  /** While set, every request is refused with its own key quoted back, as real servers do. */
  refusing = false;
  /** The assistant's message for a conversation. */
  reply = () => ({ content: "Hello from the server." });
  #server = createServer((request, response) => this.#answer(request, response));

  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.origin = `http://127.0.0.1:${this.#server.address().port}`;
    this.url = `${this.origin}/v1`;
  }

  stop() {
    this.#server.closeAllConnections();
    this.#server.close();
  }

  async #answer(request, response) {
    const { authorization } = request.headers;
    const body = JSON.parse((await text(request)) || "{}");
    this.requests.push({ authorization, body });
    const send = (status, json) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(json));
    if (this.refusing) return send(401, { error: { message: `Bad key: ${authorization}` } });
    if (request.url === "/v1/models") {
      return send(200, { data: [{ id: "large" }, { id: "small" }] });
    }

    const message = { role: "assistant", ...this.reply(body.messages) };
    const choice = { index: 0, finish_reason: message.tool_calls ? "tool_calls" : "stop" };
    const usage = { prompt_tokens: 12, completion_tokens: 5, total_tokens: 17 };
    const head = { id: "reply", created: 0, model: body.model, usage };
    if (!body.stream) return send(200, { ...head, choices: [{ ...choice, message }] });
    const chunk = JSON.stringify({ ...head, choices: [{ ...choice, delta: message }] });
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${chunk}\n\ndata: [DONE]\n\n`);
  }
}
