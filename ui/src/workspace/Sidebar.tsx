import { RunList } from "../run/RunList";
import { Connections } from "./Connections";
import { GraphList } from "./GraphList";

export function Sidebar() {
  return (
    <aside className="sidebar" aria-label="Workspace">
      <GraphList />
      <RunList />
      <Connections />
    </aside>
  );
}
