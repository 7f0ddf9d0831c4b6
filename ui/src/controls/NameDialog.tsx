import { type ReactNode, useState } from "react";
import { Button } from "./Button";
import { Callout } from "./Callout";
import { closeDialog, Dialog } from "./dialog";
import { useAttempt } from "./failure";

type Props = {
  title: string;
  verb: string;
  initial?: string;
  apply(name: string): Promise<unknown>;
  /** Called once it has closed, so that it may open another dialog. */
  onDone?(name: string): void;
  /** Further fields. */
  children?: ReactNode;
};

/** Asks for a name, and stays open with the reason if it is refused. */
export function NameDialog({ title, verb, initial = "", apply, onDone, children }: Props) {
  const [name, setName] = useState(initial);
  const { attempt, error, busy } = useAttempt();
  return (
    <Dialog title={title}>
      <form
        className="stack padded"
        onSubmit={(event) => {
          event.preventDefault();
          attempt(async () => {
            await apply(name.trim());
            closeDialog();
            onDone?.(name.trim());
          });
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
        {children}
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
