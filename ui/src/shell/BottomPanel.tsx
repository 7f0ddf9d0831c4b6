import { Tabs } from "../controls/Tabs";
import { StatePanel } from "../debugger/StatePanel";
import { Problems } from "../editor/Problems";
import { useCurrentGraph } from "../editor/store";
import { Output } from "../run/Output";
import { useRun } from "../run/store";
import { Effects } from "../trace/Effects";
import { Trace } from "../trace/Trace";
import { focus, PANEL_TABS, useFocus } from "./focus";

const PANELS = { Output, State: StatePanel, Trace, Effects, Problems };

function Count({ of, tone }: { of: number; tone: string }) {
  if (of === 0) return null;
  return (
    <span className="badge" data-tone={tone}>
      {of}
    </span>
  );
}

export function BottomPanel() {
  const tab = useFocus((state) => state.panel);
  const run = useRun((state) => state.id);
  const effects = useRun((state) => state.effects.length);
  const problems = useCurrentGraph()?.problems ?? [];
  const worst = problems.some(({ severity }) => severity === "error") ? "error" : "warning";
  const Content = PANELS[tab];
  return (
    <div className="pane">
      <div className="bar">
        <Tabs
          label="Bottom panel"
          tabs={PANEL_TABS}
          current={tab}
          badges={{
            Effects: <Count of={effects} tone="note" />,
            Problems: <Count of={problems.length} tone={worst} />,
          }}
          onChange={(panel) => focus({ panel })}
        />
      </div>
      <div className="pane" role="tabpanel" aria-label={tab}>
        <Content key={run} />
      </div>
    </div>
  );
}
