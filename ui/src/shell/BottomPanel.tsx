import { ChevronsDown, ChevronsUp } from "lucide-react";
import { IconButton } from "../controls/Button";
import { Tabs } from "../controls/Tabs";
import { BreakpointsPanel } from "../debugger/BreakpointsPanel";
import { useMarks } from "../debugger/breakpoints";
import { StatePanel } from "../debugger/StatePanel";
import { StepPanel } from "../debugger/StepPanel";
import { Problems } from "../editor/Problems";
import { useCurrentGraph } from "../editor/store";
import { CodePanel } from "../export/CodePanel";
import { Output } from "../run/Output";
import { useRun } from "../run/store";
import { TestsPanel } from "../tests/TestsPanel";
import { Effects } from "../trace/Effects";
import { Trace } from "../trace/Trace";
import { focus, PANEL_TABS, useFocus } from "./focus";

const PANELS = {
  Output,
  Step: StepPanel,
  State: StatePanel,
  Trace,
  Effects,
  Breakpoints: BreakpointsPanel,
  Tests: TestsPanel,
  Problems,
  Code: CodePanel,
};

function Count({ of, tone }: { of: number; tone: string }) {
  if (of === 0) return null;
  return (
    <span className="badge" data-tone={tone}>
      {of}
    </span>
  );
}

type Props = { tall: boolean; toggleHeight(): void; open(): void };

export function BottomPanel({ tall, toggleHeight, open }: Props) {
  const tab = useFocus((state) => state.panel);
  const run = useRun((state) => state.id);
  const effects = useRun((state) => state.effects.length);
  const breakpoints = useMarks().filter(({ enabled }) => enabled).length;
  const problems = useCurrentGraph()?.problems ?? [];
  const worst = problems.some(({ severity }) => severity === "error") ? "error" : "warning";
  const Content = PANELS[tab];
  return (
    <div className="pane">
      <div className="bar panel-bar">
        <Tabs
          label="Bottom panel"
          tabs={PANEL_TABS}
          current={tab}
          badges={{
            Effects: <Count of={effects} tone="note" />,
            Breakpoints: <Count of={breakpoints} tone="note" />,
            Problems: <Count of={problems.length} tone={worst} />,
          }}
          onChange={(panel) => {
            focus({ panel });
            open();
          }}
        />
        <IconButton
          icon={tall ? ChevronsDown : ChevronsUp}
          label={tall ? "Make the panel shorter" : "Make the panel taller"}
          onClick={toggleHeight}
        />
      </div>
      <div className="pane" role="tabpanel" aria-label={tab} tabIndex={-1}>
        <Content key={run} />
      </div>
    </div>
  );
}
