import { useEffect, useEffectEvent } from "react";
import { flushSync } from "react-dom";
import { matchKeyBindingPress, parseKeybinding } from "tinykeys";
import type { Position } from "../bindings";
import { paste } from "../canvas/clipboard";
import { nudgeSelection } from "../canvas/editing";
import { neighbour } from "../canvas/layout";
import { focusCanvas } from "../canvas/selection";
import { isDialogOpen } from "../controls/dialog";
import { useDrawing } from "../editor/useDrawing";
import { commitTyping } from "../form/TextField";
import { focus, useFocus } from "../shell/focus";
import { select } from "../shell/navigation";
import type { Command } from "./command";
import { useMiddleOfView } from "./useCanvasCommands";

type Shortcut = Pick<Command, "keys" | "whileTyping" | "onCanvas" | "run">;

const ARROWS: Record<string, Position> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};
const NUDGE = 16;

const OWNS_ITS_KEYS = "input, textarea, select, [contenteditable], [role=menu], [role=separator]";
const PANELS = "[role=tabpanel]";
const focusIsIn = (area: string) => Boolean(document.activeElement?.closest(area));

const SETTINGS = `${PANELS}[aria-label=Settings]`;

function focusSettings() {
  flushSync(() => focus({ inspector: "Settings" }));
  document.querySelector<HTMLElement>(`${SETTINGS} :is(input, select, .cm-content)`)?.focus();
}

/** Enter and Escape lead between the canvas and the form, and mean other things elsewhere. */
function travelling({ target }: KeyboardEvent): Shortcut[] {
  if (focusIsIn(SETTINGS)) return [{ keys: ["Escape"], whileTyping: true, run: focusCanvas }];
  // Not the active element, which is the body too once this Enter has closed a field.
  const onCanvas = target instanceof Element && target.matches("body, .react-flow");
  return onCanvas ? [{ keys: ["Enter"], run: focusSettings }] : [];
}

export function useShortcuts(commands: Command[]) {
  const { outline, editable } = useDrawing();
  const middleOfView = useMiddleOfView();

  function walk(towards: Position) {
    const next = outline && neighbour(outline, useFocus.getState().nodes[0] ?? "", towards);
    if (next) select([next]);
  }

  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const shortcuts: Shortcut[] = [
      ...travelling(event),
      ...commands,
      ...Object.entries(ARROWS).flatMap(([key, { x, y }]) => [
        { keys: [key], onCanvas: true, run: () => walk({ x, y }) },
        {
          keys: [`Shift+${key}`],
          onCanvas: true,
          run: editable && (() => nudgeSelection({ x: x * NUDGE, y: y * NUDGE })),
        },
      ]),
      { keys: ["Escape"], run: () => select([]) },
    ];
    const pressed = (keys: string) =>
      parseKeybinding(keys).some((press) => matchKeyBindingPress(event, press));
    // One key may mean one thing for a node and another for a wire.
    const meant = shortcuts.filter(({ keys }) => keys?.some(pressed));
    const shortcut = meant.find(({ run }) => run) ?? meant[0];
    const typing = focusIsIn(OWNS_ITS_KEYS);
    if (!shortcut || event.defaultPrevented || isDialogOpen()) return;
    if (typing ? !shortcut.whileTyping : shortcut.onCanvas && focusIsIn(PANELS)) return;
    event.preventDefault();
    // A held key must not start a run per repeat.
    if (event.repeat && shortcut.whileTyping) return;
    if (typing) commitTyping();
    if (shortcut.run) shortcut.run();
  });

  const onPaste = useEffectEvent((event: ClipboardEvent) => {
    if (isDialogOpen() || focusIsIn(`${OWNS_ITS_KEYS}, ${PANELS}`) || !outline || !editable) return;
    event.preventDefault();
    const text = event.clipboardData?.getData("text/plain");
    if (text) paste(outline, text, middleOfView());
  });

  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    window.addEventListener("keydown", (event) => onKeyDown(event), { signal });
    window.addEventListener("paste", (event) => onPaste(event), { signal });
    return () => listening.abort();
  }, []);
}
