import { useState } from "react";
import { Group, Panel, Separator, useDefaultLayout, usePanelRef } from "react-resizable-panels";
import { Stage } from "../canvas/Stage";
import { DialogHost } from "../controls/dialog";
import { ToastHost } from "../controls/toast";
import { useMomentLoader } from "../debugger/moment";
import { Timeline } from "../debugger/Timeline";
import { useFollowPauses } from "../debugger/travel";
import { Inspector } from "../inspector/Inspector";
import { Sidebar } from "../workspace/Sidebar";
import { BottomPanel } from "./BottomPanel";
import { Toolbar } from "./Toolbar";

const BOTTOM = "31%";
const INSPECTOR = 312;
const SIDE = { collapsible: true, groupResizeBehavior: "preserve-pixel-size" } as const;

function useRemembered(id: string) {
  const { defaultLayout, onLayoutChanged } = useDefaultLayout({
    id,
    onlySaveAfterUserInteractions: true,
  });
  return { id, defaultLayout, onLayoutChanged };
}

export function Shell() {
  const columns = useRemembered("columns");
  const rows = useRemembered("rows");
  return (
    <div className="pane">
      <Toolbar />
      <Group {...columns} className="scroll">
        <Panel id="sidebar" {...SIDE} defaultSize={196} minSize={160} maxSize={400}>
          <Sidebar />
        </Panel>
        <Separator className="divider" aria-label="Resize the sidebar" />
        <Panel id="middle" minSize={420}>
          <Group {...rows} orientation="vertical">
            <Panel id="canvas" className="pane" minSize={180}>
              <Stage />
              <Timeline />
            </Panel>
            <Separator className="divider" aria-label="Resize the bottom panel" />
            <Bottom />
          </Group>
        </Panel>
        <Separator className="divider" aria-label="Resize the inspector" />
        <Side />
      </Group>
      <Debugger />
      <DialogHost />
      <ToastHost />
    </div>
  );
}

function Side() {
  const panel = usePanelRef();
  const [wide, setWide] = useState(false);
  return (
    <Panel
      id="inspector"
      panelRef={panel}
      {...SIDE}
      defaultSize={INSPECTOR}
      minSize={260}
      maxSize={720}
      onResize={({ inPixels }) => setWide(inPixels > INSPECTOR + 20)}
    >
      <Inspector wide={wide} toggleWidth={() => panel.current?.resize(wide ? INSPECTOR : 600)} />
    </Panel>
  );
}

function Bottom() {
  const panel = usePanelRef();
  const [tall, setTall] = useState(false);
  return (
    <Panel
      id="bottom"
      panelRef={panel}
      collapsible
      collapsedSize={36}
      defaultSize={BOTTOM}
      minSize={110}
      onResize={({ asPercentage }) => setTall(asPercentage > 50)}
    >
      <BottomPanel
        tall={tall}
        toggleHeight={() => panel.current?.resize(tall ? BOTTOM : "68%")}
        open={() => panel.current?.expand()}
      />
    </Panel>
  );
}

/** Draws nothing, so that the rest of the window is not redrawn with every step. */
function Debugger() {
  useMomentLoader();
  useFollowPauses();
  return null;
}
