import { createContext, type ReactNode, use } from "react";

/** Where in the graph's file a form's value is. Null for a value that is not part of a graph. */
export const FilePath = createContext<string[] | null>(null);

export function At({ step, children }: { step: string | number; children: ReactNode }) {
  const path = use(FilePath);
  return <FilePath value={path && [...path, String(step)]}>{children}</FilePath>;
}
