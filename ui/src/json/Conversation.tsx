import { Wrench } from "lucide-react";
import { useState } from "react";
import { Button } from "../controls/Button";
import { LongText } from "../controls/LongText";
import { asList, asObject, asText, isObject, type Json, type JsonObject, toJson } from "./json";

const PAGE = 40;

const isMessage = (value: Json): value is JsonObject =>
  isObject(value) && typeof value.role === "string" && typeof value.content === "string";

/** The messages in a message, a list of them, or a model's request. */
export function messagesIn(value: Json): JsonObject[] | undefined {
  const list = isMessage(value) ? [value] : asList(isObject(value) ? value.messages : value);
  return list.length > 0 && list.every(isMessage) ? list : undefined;
}

export function Conversation({ messages }: { messages: JsonObject[] }) {
  const [limit, setLimit] = useState(PAGE);
  const hidden = messages.length - limit;
  return (
    <ol className="conversation">
      {hidden > 0 && (
        <li>
          <Button look="quiet" onClick={() => setLimit(limit * 2)}>
            {hidden} earlier…
          </Button>
        </li>
      )}
      {messages.map((message, index) => {
        if (index < hidden) return null;
        const role = asText(message.role);
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: a message has no identity but its place
          <li key={index} data-tone={role === "assistant" ? "model" : role}>
            <div className="toned small">{role}</div>
            <p className={role === "tool" ? "prose mono" : "prose"}>
              <LongText text={asText(message.content) ?? ""} />
            </p>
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
