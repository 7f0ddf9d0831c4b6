import { Fragment } from "react";
import type { Span } from "../bindings";
import { formatDuration } from "../controls/format";
import { formatCost, formatTokens } from "../runs/format";

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

/** What a callback is told about some work, and what was measured of it. */
export function SpanFacts({ span }: { span: Span }) {
  const { component, implementation, duration_ms, first_token_ms, usage, cost } = span;
  const facts = {
    Component: [...new Set([component, implementation])].filter(Boolean).join(", "),
    Address: span.address !== span.name && span.address,
    Time: `${duration_ms === null ? "" : `${formatDuration(duration_ms)}, `}from ${clock.format(span.started_at)}`,
    "First token": first_token_ms !== null && formatDuration(first_token_ms),
    Tokens: usage && formatTokens(usage),
    Cost: cost !== null && formatCost(cost),
    Origin: span.inherited ? "the run before the fork" : span.reused && "a recorded result",
  };
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([name, fact]) =>
          fact && (
            <Fragment key={name}>
              <dt>{name}</dt>
              <dd className="prose">{fact}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}
