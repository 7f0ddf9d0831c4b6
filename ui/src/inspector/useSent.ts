import { useState } from "react";
import type { Json, JsonObject } from "../json/json";

type Send = (field: string, value: Json | undefined) => Promise<unknown>;

/**
 * A record with the field that is on its way to Rust. Leaving one part of a field and clicking the
 * next are two edits, and the second must build on the first before Rust has answered it.
 */
export function useSent(record: JsonObject, send: Send): [JsonObject, Send] {
  const [sent, setSent] = useState<JsonObject>();
  async function setField(field: string, value: Json | undefined) {
    const sending = send(field, value);
    const latest = { [field]: value };
    if (typeof value === "object") setSent(latest);
    await sending.finally(() => setSent((now) => (now === latest ? undefined : now)));
  }
  return [{ ...record, ...sent }, setField];
}
