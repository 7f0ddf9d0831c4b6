// An agent has no file of its own: its drawing comes with the outline of the graph that holds it.
import type { Attachment, Outline } from "../bindings";
import { type Crumb, joinPath } from "../shell/focus";

/** The path of the graph in whose file a crumb's drawing is written. */
export function hostPath(crumb: Crumb | undefined): string {
  if (crumb?.agent === undefined) return crumb?.path ?? "";
  return crumb.path.slice(0, Math.max(0, crumb.path.length - crumb.agent.length - 1));
}

export const drawingOf = (outline: Outline | null, agent: string | undefined) =>
  outline?.agents.find((drawing) => drawing.agent.path === agent);

/** The crumb of the agent at a path in the file of `outer`. */
export function agentCrumb(outer: Crumb, agent: string): Crumb {
  const label = outer.agent === undefined ? agent : agent.slice(outer.agent.length + 1);
  return { label, file: outer.file, path: joinPath(hostPath(outer), agent), agent };
}

/** The crumb of the graph that a tool runs. */
export function toolCrumb(outer: Crumb, { file, path }: Attachment): Crumb {
  return { ...agentCrumb(outer, path), file, agent: undefined };
}
