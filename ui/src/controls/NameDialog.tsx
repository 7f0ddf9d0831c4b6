import { useState } from "react";
import { Button } from "./Button";
import { Callout } from "./Callout";
import { closeDialog, Dialog } from "./dialog";
import { useAttempt } from "./failure";

type Props = { title: string; verb: string; initial?: string; apply(name: string): Promise<void> };

/** Asks for a name, and stays open with the reason if it is refused. */
export function NameDialog({ title, verb, initial = "", apply }: Props) {
  const [name, setName] = useState(initial);
  const { attempt, error, busy } = useAttempt();
  return (
    <Dialog title={title}>
      <form
        className="stack padded"
        onSubmit={(event) => {
          event.preventDefault();
          attempt(() => apply(name.trim()).then(closeDialog));
        }}
      >
        <input
          className="input"
          aria-label="Name"
          placeholder="Name"
          spellCheck={false}
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
        {error && <Callout tone="error">{error}</Callout>}
        <div className="actions">
          <Button onClick={closeDialog}>Cancel</Button>
          <Button type="submit" look="primary" disabled={busy || !name.trim()}>
            {verb}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
