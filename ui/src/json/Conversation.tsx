import { Wrench } from "lucide-react";
import { asList, asObject, asText, isObject, type Json, type JsonObject, toJson } from "./json";

const isMessage = (value: Json): value is JsonObject =>
  isObject(value) && typeof value.role === "string" && typeof value.content === "string";

/** The messages in a message, a list of them, or a model's request. */
export function messagesIn(value: Json): JsonObject[] | undefined {
  const list = isMessage(value) ? [value] : asList(isObject(value) ? value.messages : value);
  return list.length > 0 && list.every(isMessage) ? list : undefined;
}

export function Conversation({ messages }: { messages: JsonObject[] }) {
  return (
    <ol className="conversation">
      {messages.map((message, index) => {
        const role = asText(message.role);
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: a message has no identity but its place
          <li key={index} data-tone={role === "assistant" ? "model" : role}>
            <div className="toned small">{role}</div>
            <p className={role === "tool" ? "prose mono" : "prose"}>{asText(message.content)}</p>
            {asList(message.tool_calls)
              .map(asObject)
              .map((call) => (
                <p key={toJson(call)} className="prose mono" data-tone="tool">
                  <Wrench className="toned" /> {asText(call.name)}(
                  {asText(call.arguments) ?? toJson(call.arguments ?? {})})
                </p>
              ))}
          </li>
        );
      })}
    </ol>
  );
}
