import { List, LoaderCircle } from "lucide-react";
import { Button } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { useAttempt } from "../controls/failure";
import { showPicker } from "../controls/picker";
import { asText } from "../json/json";
import { withConsent } from "../trust/withConsent";
import type { FieldProps } from "./SchemaField";
import { TextField } from "./TextField";

type Props = FieldProps & {
  noun: string;
  list(): Promise<{ name: string; description?: string }[]>;
};

/** A name that is typed, or chosen from what a server offers. The server is asked only on a click. */
export function ListedField({ label, value, onChange, noun, list }: Props) {
  const { attempt, error, busy } = useAttempt();
  async function choose() {
    const offered = await withConsent(list);
    if (!offered) return;
    if (offered.length === 0) throw new Error(`The server offers no ${noun}.`);
    const choices = offered.map(({ name, description }) => ({
      name,
      detail: description,
      icon: null,
      pick: () => onChange(name),
    }));
    showPicker(`Choose a ${noun}`, choices);
  }
  return (
    <div className="stack tight">
      <div className="row">
        <TextField label={label} value={asText(value) ?? ""} onCommit={onChange} />
        <Button aria-label={`Choose a ${noun}`} disabled={busy} onClick={() => attempt(choose)}>
          {busy ? <LoaderCircle className="spin" /> : <List />}
          Choose
        </Button>
      </div>
      {error && <Callout tone="error">{error}</Callout>}
    </div>
  );
}
