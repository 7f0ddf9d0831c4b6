import { CommandButton } from "./CommandButton";
import type { Commands } from "./useCommands";

/** The toolbar's buttons for editing. */
export function DesignTools({ commands }: { commands: Commands }) {
  const { addNode, types, undo, redo, palette, exportCrate } = commands;
  return (
    <div className="tools" role="toolbar" aria-label="Design">
      <CommandButton command={addNode} look="quiet" />
      {[types, undo, redo, palette].map((command) => (
        <CommandButton key={command.name} command={command} />
      ))}
      <hr />
      <CommandButton command={exportCrate} look="plain" />
    </div>
  );
}
