import {
  ArchiveRestore,
  CommandIcon,
  FilePlus2,
  FolderOpen,
  Package,
  Plug,
  Workflow,
} from "lucide-react";
import { showConnections } from "../connections/ConnectionsPage";
import { showDialog } from "../controls/dialog";
import { showPicker } from "../controls/picker";
import { useCurrentGraph, useGraph } from "../editor/store";
import { ExportDialog } from "../export/ExportDialog";
import { rootFile, useFocus } from "../shell/focus";
import { chooseFolder } from "../workspace/actions";
import { askForNewGraph, graphCommands, pickDeletedGraph, pickGraph } from "../workspace/graphs";
import { type Command, keysOf } from "./command";
import { useCanvasCommands } from "./useCanvasCommands";
import { useRunCommands } from "./useRunCommands";
import { useSelectionCommands } from "./useSelectionCommands";
import { useWireCommands } from "./useWireCommands";

export type Commands = ReturnType<typeof useCommands>;

/** Every command, as it applies right now. */
export function useCommands() {
  const root = useGraph(useFocus(rootFile));
  const listed = {
    ...useRunCommands(),
    ...useSelectionCommands(),
    ...useWireCommands(),
    ...useCanvasCommands(),
    ...graphCommands(useCurrentGraph()?.file ?? null),
    goToGraph: {
      name: "Go to a graph",
      icon: Workflow,
      keys: ["$mod+p"],
      whileTyping: true,
      run: pickGraph,
    },
    newGraph: { name: "New graph", icon: FilePlus2, keys: ["$mod+n"], run: askForNewGraph },
    restoreGraph: { name: "Restore a deleted graph", icon: ArchiveRestore, run: pickDeletedGraph },
    openFolder: { name: "Open folder", icon: FolderOpen, keys: ["$mod+o"], run: chooseFolder },
    connections: { name: "Connections", icon: Plug, run: () => showConnections() },
    exportCrate: {
      name: "Export",
      icon: Package,
      run: root?.outline && (() => showDialog(<ExportDialog graph={root} />)),
    },
  } satisfies Record<string, Command>;
  const run = () => showPalette(Object.values(listed));
  const palette = { name: "Commands", icon: CommandIcon, keys: ["$mod+k"], whileTyping: true, run };
  return { ...listed, palette };
}

function showPalette(commands: Command[]) {
  const choices = commands.flatMap((command) => {
    const { name, icon: Icon, run } = command;
    return run
      ? [{ name, icon: <Icon className="faint" />, keys: keysOf(command), pick: run }]
      : [];
  });
  showPicker("Run a command", choices);
}
