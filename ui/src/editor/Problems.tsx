import { CircleAlert, CircleCheck, TriangleAlert } from "lucide-react";
import type { Problem } from "../bindings";
import { Empty } from "../controls/Empty";
import { withCode } from "../controls/withCode";
import { revealProblem } from "../shell/navigation";
import { useCurrentGraph } from "./store";

function placeOf({ node, edge, field }: Problem): string {
  const owner = edge ? `${edge.from} → ${edge.to}` : node;
  return [owner, field].filter(Boolean).join(" · ");
}

export function ProblemIcon({ problems }: { problems: Problem[] }) {
  const severity = problems.some((one) => one.severity === "error") ? "error" : "warning";
  const Icon = severity === "error" ? CircleAlert : TriangleAlert;
  return <Icon className="toned" data-tone={severity} role="img" aria-label={severity} />;
}

export function Problems() {
  const problems = useCurrentGraph()?.problems ?? [];
  if (problems.length === 0) return <Empty icon={CircleCheck}>No problems in this graph.</Empty>;
  return (
    <ul className="scroll rows">
      {problems.map((problem) => (
        <li key={JSON.stringify(problem)}>
          <button type="button" className="list-row tall" onClick={() => revealProblem(problem)}>
            <ProblemIcon problems={[problem]} />
            <span className="grow prose">
              {placeOf(problem) && <strong>{placeOf(problem)}: </strong>}
              {withCode(problem.message)}
            </span>
            <span className="figure">{[problem.file, problem.line].filter(Boolean).join(":")}</span>
          </button>
        </li>
      ))}
    </ul>
  );
}
