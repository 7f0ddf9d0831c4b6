import { useState } from "react";
import { Callout } from "../controls/Callout";
import { type Json, Malformed, parseJson, prettyJson, sameJson } from "../json/json";
import { TextField } from "./TextField";

type Props = { label: string; value: Json | undefined; onChange(value: Json | undefined): void };

export function JsonField({ label, value, onChange }: Props) {
  // Text stays as it was typed: reformatting on blur would move the button being clicked.
  const [typed, setTyped] = useState("");
  const read = (text: string) => (text.trim() === "" ? undefined : parseJson(text));
  const shown = value === undefined ? "" : prettyJson(value);
  return (
    <div className="stack tight">
      <TextField
        label={label}
        language="json"
        value={sameJson(read(typed), value) ? typed : shown}
        onCommit={(text) => {
          setTyped(text);
          onChange(read(text));
        }}
      />
      {value instanceof Malformed && <Callout tone="error">{value.reason}</Callout>}
    </div>
  );
}
