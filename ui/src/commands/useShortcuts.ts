import { useEffect, useEffectEvent } from "react";
import { matchKeyBindingPress, parseKeybinding } from "tinykeys";
import type { Position } from "../bindings";
import { neighbour } from "../canvas/layout";
import { isDialogOpen } from "../controls/dialog";
import { useDrawing } from "../editor/useDrawing";
import { commitTyping } from "../form/TextField";
import { useFocus } from "../shell/focus";
import { select } from "../shell/navigation";
import type { Command } from "./command";

type Shortcut = Pick<Command, "keys" | "whileTyping" | "onCanvas" | "run">;

const ARROWS: Record<string, Position> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};

const OWNS_ITS_KEYS = "input, textarea, select, [contenteditable], [role=menu], [role=separator]";

export function useShortcuts(commands: Command[]) {
  const { outline } = useDrawing();

  function walk(towards: Position) {
    const next = outline && neighbour(outline, useFocus.getState().nodes[0] ?? "", towards);
    if (next) select([next]);
  }

  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const shortcuts: Shortcut[] = [
      ...commands,
      ...Object.entries(ARROWS).map(([key, towards]) => ({
        keys: [key],
        run: () => walk(towards),
      })),
      { keys: ["Escape"], run: () => select([]) },
    ];
    const pressed = (keys: string) =>
      parseKeybinding(keys).some((press) => matchKeyBindingPress(event, press));
    const shortcut = shortcuts.find(({ keys }) => keys?.some(pressed));
    const within = (area: string) => event.target instanceof Element && event.target.closest(area);
    const typing = within(OWNS_ITS_KEYS);
    if (!shortcut || event.defaultPrevented || isDialogOpen()) return;
    if (typing && !shortcut.whileTyping) return;
    if (shortcut.onCanvas && within("[role=tabpanel]")) return;
    event.preventDefault();
    // A held key must not start a run per repeat.
    if (event.repeat && shortcut.whileTyping) return;
    if (typing) commitTyping();
    if (shortcut.run) shortcut.run();
  });

  useEffect(() => {
    const listener = (event: KeyboardEvent) => onKeyDown(event);
    window.addEventListener("keydown", listener);
    return () => window.removeEventListener("keydown", listener);
  }, []);
}
