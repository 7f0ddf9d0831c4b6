import { ListTree, RotateCw, StepForward } from "lucide-react";
import { memo, useState } from "react";
import type { TurnView, Version } from "../bindings";
import { Button } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { StatusBadge } from "../controls/Status";
import { withCode } from "../controls/withCode";
import { InterruptForm } from "../debugger/InterruptForm";
import { VersionChoice } from "../fork/VersionChoice";
import { focus } from "../shell/focus";
import { Items } from "./Items";
import { continueTurn, showRun } from "./store";

async function inspect(run: string) {
  await showRun(run);
  focus({ panel: "Trace" });
}

export const Turn = memo(({ turn, isLast }: { turn: TurnView; isLast: boolean }) => {
  const { run, status, error, questions } = turn;
  const [version, setVersion] = useState<Version>("pinned");
  const canGoOn = isLast && (status === "paused" || status === "crashed" || status === "failed");
  return (
    <article className="turn" aria-label={`Turn ${turn.number}`} data-status={status}>
      <p className="prose said">{turn.message}</p>
      <Items items={turn.items} parent={null} />
      {error && <Callout tone="error">{withCode(error)}</Callout>}
      {questions.map((interrupt) => (
        <InterruptForm
          key={interrupt.id}
          run={run}
          interrupt={interrupt}
          onAnswer={(answers) => continueTurn(run, answers)}
        />
      ))}
      {canGoOn && <VersionChoice run={run} step={null} value={version} onChange={setVersion} />}
      <footer className="row">
        {status === null && <span className="faint small">Left unfinished</span>}
        {status && status !== "completed" && <StatusBadge status={status} />}
        {canGoOn && (
          <Button
            icon={status === "failed" ? RotateCw : StepForward}
            onClick={() => continueTurn(run, [], version).then(() => setVersion("pinned"))}
          >
            {status === "failed" ? "Try again" : "Go on"}
          </Button>
        )}
        <span className="grow" />
        <button
          type="button"
          className="row run-link"
          aria-label={`Show the run of turn ${turn.number}`}
          title={`Run ${run}`}
          onClick={() => inspect(run)}
        >
          <ListTree /> Run
        </button>
      </footer>
    </article>
  );
});
