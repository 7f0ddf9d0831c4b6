import { Ellipsis, FolderOpen, Plus, Workflow } from "lucide-react";
import { IconButton } from "../controls/Button";
import { showMenu, under } from "../controls/menu";
import { Section } from "../controls/Section";
import { rootFile, useFocus } from "../shell/focus";
import { askForNewGraph, graphCommands, open } from "./graphs";
import { useWorkspace } from "./store";
import "./workspace.css";

const reveal = (row: HTMLElement | null) => row?.scrollIntoView({ block: "nearest" });
const menuOf = (file: string) => Object.values(graphCommands(file));

export function GraphList() {
  const graphs = useWorkspace((state) => state.workspace?.graphs) ?? [];
  const current = useFocus(rootFile);
  return (
    <Section
      title="Graphs"
      actions={<IconButton icon={Plus} label="New graph" onClick={askForNewGraph} />}
    >
      <ul className="scroll">
        {graphs.map(({ file, name, dirty, elsewhere }) => (
          <li key={file} className="graph-row">
            <button
              type="button"
              className="list-row"
              ref={file === current ? reveal : undefined}
              title={file}
              aria-current={file === current}
              onClick={() => open({ file, elsewhere })}
              onContextMenu={(event) => {
                event.preventDefault();
                if (!elsewhere) showMenu({ x: event.clientX, y: event.clientY }, menuOf(file));
              }}
            >
              <Workflow className="faint" />
              <span className="grow clip">{name}</span>
              {elsewhere && (
                <FolderOpen className="faint" role="img" aria-label="Opens its own workspace" />
              )}
              {dirty && <span className="unsaved" role="img" aria-label="Unsaved edits" />}
            </button>
            {!elsewhere && (
              <IconButton
                icon={Ellipsis}
                label={`More for ${name}`}
                onClick={({ currentTarget }) => showMenu(under(currentTarget), menuOf(file))}
              />
            )}
          </li>
        ))}
      </ul>
      {graphs.length === 0 && <p className="hint">No graphs in this folder.</p>}
    </Section>
  );
}
