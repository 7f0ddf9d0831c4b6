import type { Attached, Outline } from "../bindings";
import { KindIcon } from "../canvas/KindIcon";
import { type Choice, showPicker } from "../controls/picker";
import { relativePath } from "../inspector/ConfigForm";
import { asList, asObject, type JsonObject } from "../json/json";
import { currentFile, useFocus } from "../shell/focus";
import { useWorkspace } from "../workspace/store";
import { addPart } from "./parts";
import { entrySchema, writtenAt } from "./written";

/** Offers all that the owner's kind can hold: sub-agents, inline nodes, graphs and MCP servers. */
export function askToAttach(outline: Outline, owner: Attached) {
  const { workspace, kinds } = useWorkspace.getState();
  const file = currentFile(useFocus.getState()) ?? "";
  const written = writtenAt(outline, owner.field);
  const node = owner.field[1];
  // Agents of one conversation are told apart by name, however deep they are.
  const relatives = outline.agents
    .flatMap(({ agent }) => (agent.field[1] === node ? agent.parts : []))
    .filter(({ role }) => role === "agent");
  const taken = new Set([
    node,
    ...relatives.map(({ name }) => name),
    ...[...asList(written.agents), ...asList(written.tools)].map((entry) => asObject(entry).name),
  ]);
  function freeName(wanted: string) {
    const base = wanted.replace(/[^\w-]/g, "_");
    let name = base;
    for (let number = 2; taken.has(name); number += 1) name = `${base}_${number}`;
    return name;
  }
  const offer = (list: string, name: string, kind: string, entry: JsonObject): Choice => ({
    name,
    icon: <KindIcon kind={kind} />,
    pick: () => addPart(owner, list, asList(written[list]).length, entry),
  });
  const inline = (list: string, noun: string) =>
    asList(asObject(asObject(entrySchema(owner.kind, list).properties).node)["x-kinds"])
      .map(String)
      .map((kind) => ({
        ...offer(list, `${noun}: ${kind}`, kind, { name: freeName(kind), node: { kind } }),
        detail: kinds.find(({ name }) => name === kind)?.description.replaceAll("`", ""),
      }));

  const tools = inline("tools", "Tool");
  const graphs = (workspace?.graphs ?? [])
    .filter((graph) => graph.file !== file)
    .map((graph) =>
      offer("tools", `Graph: ${graph.file}`, "subgraph", {
        name: freeName(graph.name),
        graph: relativePath(file, graph.file),
      }),
    );
  const servers = (workspace?.connections ?? [])
    .filter(({ section }) => section === "mcp")
    .map(({ name }) => offer("tools", `MCP server: ${name}`, "mcp", { mcp: name }));
  showPicker(`Attach to ${owner.path}`, [
    ...inline("agents", "Sub-agent"),
    ...(tools.length > 0 ? [...tools, ...graphs, ...servers] : []),
  ]);
}
