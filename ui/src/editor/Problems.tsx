import { CircleAlert, CircleCheck, TriangleAlert, WandSparkles } from "lucide-react";
import { commands, type Problem } from "../bindings";
import { Callout } from "../controls/Callout";
import { Empty } from "../controls/Empty";
import { withCode } from "../controls/withCode";
import { revealProblem } from "../shell/navigation";
import { VirtualList } from "../shell/VirtualList";
import { change, useCurrentGraph } from "./store";

function placeOf({ node, edge, field }: Problem): string {
  const owner = edge ? `${edge.from} → ${edge.to}` : node;
  return [owner, field].filter(Boolean).join(" · ");
}

const keyOf = ({ fixes: _, ...problem }: Problem) => JSON.stringify(problem);

export function ProblemIcon({ problems }: { problems: Problem[] }) {
  const severity = problems.some((one) => one.severity === "error") ? "error" : "warning";
  const Icon = severity === "error" ? CircleAlert : TriangleAlert;
  return <Icon className="toned" data-tone={severity} role="img" aria-label={severity} />;
}

function Fixes({ problem: { file, fixes } }: { problem: Problem }) {
  if (fixes.length === 0) return null;
  return (
    <div className="fixes">
      {fixes.map(({ label, edits }) => (
        <button
          key={label}
          type="button"
          onClick={() => change(() => commands.editGraph(file, edits), file)}
        >
          <WandSparkles />
          <span>{withCode(label)}</span>
        </button>
      ))}
    </div>
  );
}

/** The part of a field that a problem is about. A number is a line or an item, and says little. */
function partOf({ field }: Problem): string | undefined {
  const last = field?.split(".").slice(1).at(-1);
  return last && Number.isNaN(Number(last)) ? last : undefined;
}

/** Problems beside what they are about, each with its fixes. */
export function ProblemNotes({ problems, ofField }: { problems: Problem[]; ofField?: boolean }) {
  return problems.map((problem) => (
    <Callout key={keyOf(problem)} tone={problem.severity}>
      {ofField && partOf(problem) && <strong>{partOf(problem)}: </strong>}
      {withCode(problem.message)}
      <Fixes problem={problem} />
    </Callout>
  ));
}

export function Problems() {
  const problems = useCurrentGraph()?.problems ?? [];
  if (problems.length === 0) return <Empty icon={CircleCheck}>No problems in this graph.</Empty>;
  return (
    <VirtualList
      measured
      label="All problems"
      className="problems"
      count={problems.length}
      rowHeight={26}
    >
      {(index) => problems[index] && <Row problem={problems[index]} />}
    </VirtualList>
  );
}

function Row({ problem }: { problem: Problem }) {
  return (
    <>
      <button type="button" className="list-row tall" onClick={() => revealProblem(problem)}>
        <ProblemIcon problems={[problem]} />
        <span className="grow prose">
          {placeOf(problem) && <strong>{placeOf(problem)}: </strong>}
          {withCode(problem.message)}
        </span>
        <span className="figure">{[problem.file, problem.line].filter(Boolean).join(":")}</span>
      </button>
      <Fixes problem={problem} />
    </>
  );
}
