import { useState } from "react";
import { commands, type RunHead } from "../bindings";
import { Button } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { closeDialog, Dialog, showDialog } from "../controls/dialog";
import { useAttempt } from "../controls/failure";
import { useRun } from "../run/store";
import { placeOf, useFocus } from "../shell/focus";
import { EditDiff, EditForm, STATE, useRunEdits } from "./RunEdits";

export function showRunEditor(first = STATE) {
  const { head } = useRun.getState();
  if (head) showDialog(<EditDialog head={head} first={first} />);
}

function EditDialog({ head, first }: { head: RunHead; first: string }) {
  const [place] = useState(() => placeOf(useFocus.getState().trail));
  const edits = useRunEdits(head.id, null, place, first);
  const { attempt, error, busy } = useAttempt();
  // An edit replaces a whole value, so it would undo whatever the run has done to it since.
  const movedOn = useRun((run) => run.head?.updated_at !== head.updated_at) && !busy;
  async function apply() {
    const all = edits.edits();
    await Promise.all(all.map((edit) => commands.previewEdit(head.id, null, edit)));
    for (const edit of all) await commands.editRun(head.id, edit);
    closeDialog();
  }
  return (
    <Dialog title={`Edit the run${place.graph && ` in ${place.graph}`}`} look="page">
      <div className="halves">
        <div className="stack">
          <EditForm {...edits} />
        </div>
        <div className="stack">
          <EditDiff {...edits} />
          {error && error !== edits.previews.error && <Callout tone="error">{error}</Callout>}
          {movedOn && (
            <Callout tone="warning">The run has moved on since this form was opened.</Callout>
          )}
        </div>
      </div>
      <footer className="actions">
        <span className="grow faint">
          The edit is recorded in the run, which stays where it is.
        </span>
        <Button onClick={closeDialog}>Cancel</Button>
        <Button look="primary" disabled={busy || movedOn} onClick={() => attempt(apply)}>
          Apply
        </Button>
      </footer>
    </Dialog>
  );
}
