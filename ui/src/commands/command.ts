import type { LucideIcon } from "lucide-react";

/** Something the user can do from a key, the palette or a button. */
export type Command = {
  name: string;
  icon: LucideIcon;
  /** In tinykeys' notation; the first is the one that is shown. */
  keys?: string[];
  /** Set for keys that mean nothing in a text field, so they can work from inside one. */
  whileTyping?: boolean;
  /** Set for keys that must not reach the canvas from a panel, such as Delete. */
  onCanvas?: boolean;
  /** False while the command does not apply. */
  run: (() => unknown) | false | null | undefined;
};

export function keysOf({ keys }: Command): string | undefined {
  const modifier = navigator.platform.startsWith("Mac") ? "Cmd" : "Ctrl";
  return keys?.[0]?.replace("$mod", modifier).replace(/\b[a-z]$/, (key) => key.toUpperCase());
}
