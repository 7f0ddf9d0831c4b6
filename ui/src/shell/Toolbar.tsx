import { ChevronRight } from "lucide-react";
import { CommandButton } from "../commands/CommandButton";
import { DesignTools } from "../commands/DesignTools";
import { useCommands } from "../commands/useCommands";
import { useShortcuts } from "../commands/useShortcuts";
import { Button } from "../controls/Button";
import { useCurrentGraph } from "../editor/store";
import { WorkspaceMenu } from "../workspace/WorkspaceMenu";
import { useFocus } from "./focus";
import { goTo } from "./navigation";

export function Toolbar() {
  const all = useCommands();
  useShortcuts(Object.values(all));
  const dirty = useCurrentGraph()?.dirty;
  const { resume, pause, stepOver, stepIn, stepOut, stepBack, stop } = all;
  return (
    <header className="toolbar">
      <div className="row">
        <WorkspaceMenu />
        <Breadcrumbs />
        {dirty && <CommandButton command={all.save} look="plain" />}
      </div>
      <div className="tools" role="toolbar" aria-label="Run and debug">
        <CommandButton command={all.run} look="primary" />
        <hr />
        {[resume, pause, stepOver, stepIn, stepOut, stepBack, stop].map((command) => (
          <CommandButton key={command.name} command={command} />
        ))}
      </div>
      <DesignTools commands={all} />
    </header>
  );
}

function Breadcrumbs() {
  const trail = useFocus((state) => state.trail);
  return (
    <nav className="breadcrumbs" aria-label="Breadcrumbs">
      {trail.map(({ label, path }, index) => (
        <span key={path} className="breadcrumbs">
          <ChevronRight className="faint" />
          <Button
            look="quiet"
            aria-current={index === trail.length - 1}
            onClick={() => goTo(trail.slice(0, index + 1))}
          >
            <span className="clip">{label}</span>
          </Button>
        </span>
      ))}
    </nav>
  );
}
