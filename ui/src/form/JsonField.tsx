import { useState } from "react";
import { Callout } from "../controls/Callout";
import { type Json, Malformed, parseJson, prettyJson, sameJson } from "../json/json";
import { TextField } from "./TextField";

type Props = { label: string; value: Json | undefined; onChange(value: Json | undefined): void };

export function JsonField({ label, value, onChange }: Props) {
  // Text stays as it was typed: reformatting on blur would move the button being clicked.
  const [typed, setTyped] = useState("");
  // So would a complaint that went away, so it keeps its place.
  const [complaint, setComplaint] = useState<string>();
  const read = (text: string) => (text.trim() === "" ? undefined : parseJson(text));
  const shown = value === undefined ? "" : prettyJson(value);
  const reason = value instanceof Malformed ? value.reason : complaint;
  return (
    <div className="stack tight">
      <TextField
        label={label}
        language="json"
        value={sameJson(read(typed), value) ? typed : shown}
        onCommit={(text) => {
          setTyped(text);
          const next = read(text);
          if (next instanceof Malformed) setComplaint(next.reason);
          onChange(next);
        }}
      />
      {reason && (
        <div style={{ visibility: value instanceof Malformed ? "visible" : "hidden" }}>
          <Callout tone="error">{reason}</Callout>
        </div>
      )}
    </div>
  );
}
