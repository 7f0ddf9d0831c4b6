import * as Radix from "@radix-ui/react-dialog";
import { X } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { create } from "zustand";
import { Button, IconButton } from "./Button";

type Open = { dialog: ReactNode; closed?: () => void };

/** The open dialogs, of which only the last can be used. */
const useDialogs = create<{ open: Open[] }>(() => ({ open: [] }));

export function showDialog(dialog: ReactNode, closed?: () => void) {
  useDialogs.setState(({ open }) => ({ open: [...open, { dialog, closed }] }));
}

export function closeDialog() {
  const { open } = useDialogs.getState();
  useDialogs.setState({ open: open.slice(0, -1) });
  open.at(-1)?.closed?.();
}

export const isDialogOpen = () => useDialogs.getState().open.length > 0;

export function DialogHost() {
  return useDialogs((state) => state.open).map(({ dialog }, depth) => (
    // biome-ignore lint/suspicious/noArrayIndexKey: a stack changes only at its end
    <Fragment key={depth}>{dialog}</Fragment>
  ));
}

type Props = {
  title: string;
  look?: "roomy" | "page" | "wide" | "bare";
  /** Replaces closing, for a dialog that may have to ask first. */
  onClose?(): void;
  children: ReactNode;
};

/** A form starts in its first field, not on a button above it. */
function focusFirstField(event: Event) {
  const field =
    event.target instanceof Element &&
    event.target.querySelector<HTMLElement>(
      "[data-form] :is(input, select, .cm-content, .segmented button)",
    );
  if (!field) return;
  event.preventDefault();
  field.focus();
}

export function Dialog({ title, look, onClose = closeDialog, children }: Props) {
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="backdrop" />
        <Radix.Content
          className={`dialog ${look ?? ""}`}
          aria-describedby={undefined}
          onOpenAutoFocus={focusFirstField}
        >
          {look === "bare" ? (
            <Radix.Title hidden>{title}</Radix.Title>
          ) : (
            <header className="row">
              <Radix.Title className="grow clip">{title}</Radix.Title>
              <IconButton icon={X} label="Close" tabIndex={-1} onClick={onClose} />
            </header>
          )}
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

/** Asks before something that cannot be undone. */
export function confirm(title: string, consequence: string, verb: string, action: () => void) {
  const agree = () => {
    closeDialog();
    action();
  };
  showDialog(
    <Dialog title={title}>
      <div className="stack padded">
        <p>{consequence}</p>
        <div className="actions">
          <Button onClick={closeDialog}>Cancel</Button>
          <Button look="primary" onClick={agree}>
            {verb}
          </Button>
        </div>
      </div>
    </Dialog>,
  );
}
