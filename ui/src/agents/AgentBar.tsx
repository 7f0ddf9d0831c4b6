import { ArrowRight, Bot, Plus } from "lucide-react";
import { Fragment, useMemo } from "react";
import { useRun } from "../run/store";
import { useFocus } from "../shell/focus";
import { revealNode } from "../shell/navigation";
import { hopsIn } from "./activity";
import "./agents.css";

const MOST_HOPS = 40;

/** Which agent has control of the open run, and who had it before. */
export function AgentBar() {
  const spans = useRun((run) => run.spans);
  const step = useFocus((state) => state.step);
  const hasAgents = useMemo(() => spans.some(({ component }) => component === "agent"), [spans]);
  const hops = useMemo(() => (hasAgents ? hopsIn(spans, step) : []), [hasAgents, spans, step]);
  if (new Set(hops.map(({ agent }) => agent.path)).size < 2) return null;
  const shown = hops.slice(-MOST_HOPS);
  return (
    <nav className="bar agent-bar" aria-label="Agents in control">
      <span className="faint">Control</span>
      <div className="grow">
        <div className="row">
          {shown.length < hops.length && <span className="faint">…</span>}
          {shown.map(({ key, agent, hasControl, isBeside }, index) => (
            <Fragment key={key}>
              {index > 0 &&
                (isBeside ? (
                  <Plus className="faint" role="img" aria-label="beside" />
                ) : (
                  <ArrowRight className="faint" role="img" aria-label="then" />
                ))}
              <button
                type="button"
                className="badge"
                data-tone={hasControl ? "model" : "past"}
                aria-current={hasControl}
                title={hasControl ? `${agent.path} has control` : agent.path}
                onClick={() => revealNode(spans[key]?.path ?? agent.path, key)}
              >
                {hasControl && <Bot />}
                {agent.path.split("/").at(-1)}
              </button>
            </Fragment>
          ))}
        </div>
      </div>
    </nav>
  );
}
