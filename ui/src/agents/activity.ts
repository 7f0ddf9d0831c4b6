// What the open run says of agents: how each tool stands, and who has had control.
import type { Attachment, RunHead, Span } from "../bindings";
import type { Status } from "../controls/Status";
import { asObject, parseJson } from "../json/json";

export type Activity = { status?: Status; count: number; span?: number };
export type Hop = { key: number; agent: Span; hasControl: boolean; isBeside: boolean };

const indexes = new WeakMap<Span[], Map<string, Span[]>>();

/** The tool calls and agents directly under an owner. One index serves every row on the canvas. */
export function workUnder(spans: Span[], owner: string): Span[] {
  const index = indexes.get(spans) ?? new Map<string, Span[]>();
  if (!indexes.has(spans)) {
    for (const span of spans.filter(
      (one) => one.kind === "tool" || one.kind === "graph" || one.component === "agent",
    )) {
      const above = span.path.slice(0, Math.max(0, span.path.lastIndexOf("/")));
      index.get(above)?.push(span) ?? index.set(above, [span]);
    }
    indexes.set(spans, index);
  }
  return index.get(owner) ?? [];
}

/** `work` is what ran under `owner`, whose other attachments are `parts`. */
export function activityOf(
  part: Attachment,
  parts: Attachment[],
  owner: string,
  work: Span[],
  head: RunHead | null,
): Activity {
  const owns = (name: unknown) =>
    part.role === "server"
      ? parts.filter(({ role }) => role === "server").length === 1 &&
        !parts.some((other) => other.name === name)
      : name === part.name;
  const named = work.filter(({ path }) => owns(path.slice(owner.length + 1)));
  // An agent that is a tool has a span as each.
  const own = named.filter(({ kind }) => kind === named[0]?.kind);
  const span = own.findLast(({ status }) => status === "running") ?? own.at(-1);
  const asks = head?.interrupts.some(
    ({ kind, node, info }) =>
      kind === "approval" &&
      [owner, `${owner}/tools`].includes(node) &&
      owns(asObject(parseJson(info)).tool),
  );
  const held = span?.status === "waiting" && head?.status === "paused" ? "paused" : span?.status;
  return { status: asks ? "waiting" : held, count: own.length, span: span?.id };
}

/** The agents in the order in which they had control. Those that work side by side appear once. */
export function hopsIn(spans: Span[], asOf: number | null): Hop[] {
  function* agentsAround(span: Span) {
    for (let at = spans[span.parent ?? -1]; at; at = spans[at.parent ?? -1]) {
      if (at.component === "agent") yield at;
    }
  }
  const isInside = (inner: Span, outer: Span) => [...agentsAround(inner)].includes(outer);
  const hops: Hop[] = [];
  const latest = new Map<Span, Hop>();
  for (const span of spans) {
    const isWork = span.kind === "node" && span.component !== "agent" && span.name !== "answer";
    if (!isWork || (asOf !== null && (span.step === null || span.step > asOf))) continue;
    const [agent] = agentsAround(span);
    const last = hops.at(-1)?.agent;
    if (!agent || (last && latest.has(agent) && !isInside(last, agent))) continue;
    const common = last && [...agentsAround(agent)].find((outer) => isInside(last, outer));
    const isBeside =
      common?.implementation === "parallel" &&
      !!last &&
      !isInside(agent, last) &&
      !isInside(last, agent);
    const hop = { key: span.id, agent, hasControl: false, isBeside };
    hops.push(hop);
    latest.set(agent, hop);
  }
  const open = [...latest.values()].filter((hop) =>
    asOf === null ? ["running", "waiting"].includes(hop.agent.status) : hop === hops.at(-1),
  );
  for (const hop of open) hop.hasControl = !open.some(({ agent }) => isInside(agent, hop.agent));
  return hops;
}
