import type { KeyboardEvent, ReactNode } from "react";
import { Button } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { closeDialog, Dialog } from "../controls/dialog";
import { useAttempt } from "../controls/failure";

type Action = () => Promise<unknown>;

type Props = {
  title: string;
  verb: string;
  look?: "roomy";
  ready?: boolean;
  submit: Action;
  /** Further buttons, whose actions close the dialog or fail in it as `submit` does. */
  aside?(run: (action: Action) => void): ReactNode;
  children: ReactNode;
};

/** A form that closes once its action succeeds, and stays open with the reason if it is refused. */
export function FormDialog({ title, verb, look, ready = true, submit, aside, children }: Props) {
  const { attempt, error, busy } = useAttempt();
  const run = (action: Action) => attempt(() => action().then(closeDialog));
  return (
    <Dialog title={title} look={look}>
      <form
        className="stack padded scroll"
        onSubmit={(event) => {
          event.preventDefault();
          run(submit);
        }}
      >
        {children}
        {error && <Callout tone="error">{error}</Callout>}
        <div className="actions">
          {aside?.(run)}
          <span className="grow" />
          <Button onClick={closeDialog}>Cancel</Button>
          <Button type="submit" look="primary" disabled={busy || !ready}>
            {verb}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

type InputProps = {
  label: string;
  value: string;
  placeholder?: string;
  onChange(text: string): void;
  onKeyDown?(event: KeyboardEvent): void;
};

export function TextInput({ label, onChange, ...rest }: InputProps) {
  return (
    <input
      className="input mono"
      aria-label={label}
      spellCheck={false}
      onChange={(event) => onChange(event.target.value)}
      {...rest}
    />
  );
}
