import { Callout } from "../controls/Callout";
import { type Json, Malformed, parseJson, prettyJson } from "../json/json";
import { TextField } from "./TextField";

type Props = { label: string; value: Json | undefined; onChange(value: Json | undefined): void };

export function JsonField({ label, value, onChange }: Props) {
  return (
    <div className="stack tight">
      <TextField
        label={label}
        language="json"
        value={value === undefined ? "" : prettyJson(value)}
        onCommit={(text) => onChange(text.trim() === "" ? undefined : parseJson(text))}
      />
      {value instanceof Malformed && <Callout tone="error">{value.reason}</Callout>}
    </div>
  );
}
