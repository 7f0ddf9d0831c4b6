import { ChevronsLeft, ChevronsRight } from "lucide-react";
import { ChatPanel } from "../chat/ChatPanel";
import { useCanChat } from "../chat/store";
import { IconButton } from "../controls/Button";
import { Tabs } from "../controls/Tabs";
import { RunPanel } from "../run/RunPanel";
import { useRun } from "../run/store";
import { focus, INSPECTOR_TABS, useFocus } from "../shell/focus";
import { NodeData } from "./NodeData";
import { Settings } from "./Settings";
import "./inspector.css";

const PANELS = { Run: RunPanel, Settings, Data: NodeData, Chat: ChatPanel };

export function Inspector({ wide, toggleWidth }: { wide: boolean; toggleWidth(): void }) {
  const canChat = useCanChat();
  const tabs = INSPECTOR_TABS.filter((name) => canChat || name !== "Chat");
  const tab = useFocus(({ inspector }) => (tabs.includes(inspector) ? inspector : "Run"));
  const waiting = useRun((run) => run.head?.status === "waiting");
  const Content = PANELS[tab];
  return (
    <aside className="pane" aria-label="Inspector">
      <div className="bar">
        <Tabs
          label="Inspector"
          tabs={tabs}
          current={tab}
          badges={{
            Run: waiting && <span className="unsaved" style={{ background: "var(--amber)" }} />,
          }}
          onChange={(inspector) => focus({ inspector })}
        />
        <IconButton
          icon={wide ? ChevronsRight : ChevronsLeft}
          label={wide ? "Make the inspector narrower" : "Make the inspector wider"}
          onClick={toggleWidth}
        />
      </div>
      <div
        key={tab}
        className={tab === "Chat" ? "pane" : "scroll padded"}
        role="tabpanel"
        tabIndex={-1}
        aria-label={tab}
      >
        <Content />
      </div>
    </aside>
  );
}
