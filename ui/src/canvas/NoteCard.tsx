import { type NodeProps, NodeResizeControl } from "@xyflow/react";
import { useState } from "react";
import type { Edit } from "../bindings";
import { edit } from "../editor/store";
import { endTyping, keepTyping } from "../form/typing";
import { Markdown } from "../shell/later";
import { editInPlace, useInPlace } from "./connecting";
import type { NoteNode } from "./scene";
import { focusCanvas } from "./selection";

type Size = { width: number; height: number };

export function NoteCard({ data: { note }, selected, draggable }: NodeProps<NoteNode>) {
  const { id, text } = note;
  const typing = useInPlace((open) => open.note === id);
  const [resized, setResized] = useState<Size>();
  const setting = (change: Partial<typeof note>): Edit => {
    const next = { ...note, ...change };
    return { type: "set_note", id, text: next.text, size: next.size };
  };

  function leave(typed: string) {
    editInPlace({});
    if (typed.trim() === "") edit({ type: "delete_note", id });
    else if (typed !== text) edit(setting({ text: typed }));
    endTyping();
  }

  async function resize({ width, height }: Size) {
    const size = { width: Math.round(width), height: Math.round(height) };
    await edit(setting({ size })).finally(() => setResized(undefined));
  }

  return (
    <div
      className="note"
      role="note"
      style={resized}
      onDoubleClick={() => draggable && editInPlace({ note: id })}
    >
      {typing ? (
        <textarea
          // biome-ignore lint/a11y/noAutofocus: it appears only when the user asks to type in it
          autoFocus
          className="nodrag nowheel"
          aria-label="Note"
          placeholder="Write a note. Markdown works."
          defaultValue={text}
          onChange={({ target }) => keepTyping(["notes", id, "text"], target.value)}
          onBlur={({ target }) => leave(target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Escape") return;
            event.preventDefault();
            focusCanvas();
          }}
        />
      ) : (
        <div className="note-text">
          <Markdown text={text} />
        </div>
      )}
      {selected && draggable && (
        <NodeResizeControl
          minWidth={100}
          minHeight={44}
          onResize={(_event, { width, height }) => setResized({ width, height })}
          onResizeEnd={(_event, size) => resize(resized ?? size)}
        />
      )}
    </div>
  );
}
