import { useNodeNote } from "../canvas/overlay";

/** Hangs under a card, to say why its node is waiting or was skipped. */
export function NodeNote({ node }: { node: string }) {
  const note = useNodeNote(node);
  if (!note) return null;
  return (
    <div className="node-note clip" data-tone={note.status} title={note.reason}>
      {note.reason}
    </div>
  );
}
