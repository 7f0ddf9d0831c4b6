import type { ReactNode } from "react";

/** Rust's messages and descriptions mark code with backticks. */
export function withCode(text: string): ReactNode {
  return text.split(/`([^`]+)`/).map((part, index) =>
    // biome-ignore lint/suspicious/noArrayIndexKey: the parts of one string never move
    index % 2 === 1 ? <code key={index}>{part}</code> : part,
  );
}
