import * as Radix from "@radix-ui/react-dialog";
import { X } from "lucide-react";
import type { ReactNode } from "react";
import { create } from "zustand";
import { Button, IconButton } from "./Button";

const useDialog = create<{ open: ReactNode }>(() => ({ open: null }));

export const showDialog = (open: ReactNode) => useDialog.setState({ open });
export const closeDialog = () => showDialog(null);
export const isDialogOpen = () => useDialog.getState().open !== null;

export function DialogHost() {
  return useDialog((state) => state.open);
}

type Props = { title: string; look?: "wide" | "bare"; children: ReactNode };

export function Dialog({ title, look, children }: Props) {
  return (
    <Radix.Root open onOpenChange={closeDialog}>
      <Radix.Portal>
        <Radix.Overlay className="backdrop" />
        <Radix.Content className={`dialog ${look ?? ""}`} aria-describedby={undefined}>
          {look === "bare" ? (
            <Radix.Title hidden>{title}</Radix.Title>
          ) : (
            <header className="row">
              <Radix.Title className="grow clip">{title}</Radix.Title>
              <IconButton icon={X} label="Close" tabIndex={-1} onClick={closeDialog} />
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
