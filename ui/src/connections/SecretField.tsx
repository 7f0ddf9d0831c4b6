import { use, useState } from "react";
import { commands } from "../bindings";
import { Button } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { Segmented } from "../controls/Select";
import { useLoaded } from "../controls/useLoaded";
import type { FieldProps } from "../form/SchemaField";
import { TextField } from "../form/TextField";
import { asObject, asText } from "../json/json";
import { TypedKeys } from "./typedKeys";

const [KEYCHAIN, ENVIRONMENT, TEXT] = ["Keychain", "Environment", "Plain text"];

/** A header's or a variable's value, which need not be a secret. */
export const TextOrSecretField = (props: FieldProps) => <SecretField {...props} otherwise={TEXT} />;

/** Edits the reference to a secret. The secret itself is never part of the value. */
export function SecretField(props: FieldProps & { otherwise?: string }) {
  const { label, value, onChange, otherwise = "Not set" } = props;
  const keys = use(TypedKeys);
  const reference = asObject(value);
  const [entry, variable] = [asText(reference.keychain), asText(reference.env)];
  const [written] = useState(entry);
  const source = entry !== undefined ? KEYCHAIN : variable !== undefined ? ENVIRONMENT : otherwise;
  const { prefix } = reference;

  function choose(next?: string) {
    if (next === source) return;
    if (next === KEYCHAIN) onChange({ keychain: written ?? keys?.newEntry(), prefix });
    else if (next === ENVIRONMENT) onChange({ env: "", prefix });
    else onChange(next === TEXT ? "" : undefined);
  }

  return (
    <div className="stack tight">
      <Segmented
        label={`${label} source`}
        options={[otherwise, KEYCHAIN, ENVIRONMENT]}
        value={source}
        onChange={choose}
      />
      {source === TEXT && (
        <TextField label={label} value={asText(value) ?? ""} onCommit={onChange} />
      )}
      {otherwise === TEXT && source !== TEXT && (
        <div className="labelled">
          <span>Prefix</span>
          <TextField
            label={`${label} prefix`}
            placeholder='Such as "Bearer ", with its space'
            value={asText(prefix) ?? ""}
            onCommit={(text) => onChange({ ...reference, prefix: text || undefined })}
          />
        </div>
      )}
      {variable !== undefined && (
        <div className="labelled">
          <span>Variable</span>
          <TextField
            label={`${label} variable`}
            placeholder="Its name, not its value"
            value={variable}
            onCommit={(env) => onChange({ ...reference, env: env.trim() })}
          />
        </div>
      )}
      {entry !== undefined && (
        <KeyInput label={label} entry={entry} onGiveUp={() => choose(ENVIRONMENT)} />
      )}
    </div>
  );
}

function KeyInput({ label, entry, onGiveUp }: { label: string; entry: string; onGiveUp(): void }) {
  const keys = use(TypedKeys);
  const { error } = useLoaded(commands.checkKeychain);
  if (error) {
    return (
      <Callout tone="warning" actions={<Button onClick={onGiveUp}>Use the environment</Button>}>
        {error}
      </Callout>
    );
  }
  const typed = keys?.typed[entry];
  return (
    <input
      type="password"
      className="input"
      autoComplete="off"
      aria-label={label}
      placeholder={
        typed === undefined
          ? `Kept as ${entry}. Type a key to replace it.`
          : "Paste the key. It goes to the keychain when you test or save."
      }
      value={typed ?? ""}
      onChange={(event) => keys?.put(entry, event.target.value)}
    />
  );
}
