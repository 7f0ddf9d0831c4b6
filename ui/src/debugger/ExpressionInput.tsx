import { type KeyboardEvent, useRef } from "react";
import { commands } from "../bindings";
import { askAside, useCurrentGraph } from "../editor/store";
import { TextInput } from "../shell/FormDialog";
import { currentPath, joinPath, useFocus } from "../shell/focus";
import { useLatest } from "../shell/useLatest";

const OFFERED = 8;
const FIELD_OF_GRAPH = /\b(state|start|nodes)(\.\w*)+$/;
const FIELD_OF_NODE = /\b(input|output)(\.\w*)+$/;

type Props = {
  label: string;
  placeholder: string;
  /** The path of the node whose `input` and `output` are meant. */
  node?: string;
  value: string;
  onChange(text: string): void;
};

/** A line of expression that offers the fields which may follow a dot. Tab takes the first. */
export function ExpressionInput({ node, ...input }: Props) {
  const { value, onChange } = input;
  const frame = useRef<HTMLDivElement>(null);
  const graph = useFocus(currentPath);
  const inAgent = useFocus(({ trail }) => trail.at(-1)?.agent !== undefined);
  const nodes = useCurrentGraph()?.outline?.nodes ?? [];
  const own = nodes.find(({ name }) => joinPath(graph, name) === node);
  // A node's `set` sees all that the debugger's expressions see, so its scope stands in for theirs.
  const scope = inAgent ? undefined : node ? own : nodes[0];
  const wanted = FIELD_OF_GRAPH.test(value) || (own && FIELD_OF_NODE.test(value));
  const { value: offers = [] } = useLatest(value, [], async () => {
    if (!scope || !wanted) return [];
    const path = ["nodes", scope.name, "set", "value"];
    const { from, options } = await askAside((file) =>
      commands.complete(file, path, value, value.length),
    );
    const typed = value.slice(from);
    return options
      .filter(({ label, apply }) => apply === null && label.startsWith(typed) && label !== typed)
      .map(({ label }) => ({ label, text: value.slice(0, from) + label }));
  });

  function takeFirst(event: KeyboardEvent) {
    if (event.key !== "Tab" || event.shiftKey || !offers[0]) return;
    event.preventDefault();
    onChange(offers[0].text);
  }
  function take(text: string) {
    onChange(text);
    frame.current?.querySelector("input")?.focus();
  }

  return (
    <div ref={frame}>
      <TextInput {...input} onKeyDown={takeFirst} />
      <div className="offers">
        {offers.slice(0, OFFERED).map(({ label, text }) => (
          <button
            key={label}
            type="button"
            className="badge mono"
            data-tone="note"
            tabIndex={-1}
            onClick={() => take(text)}
          >
            {label}
          </button>
        ))}
      </div>
    </div>
  );
}
