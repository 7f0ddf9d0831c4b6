// The parts that need CodeMirror or the Markdown parser, which are half of all the window's code.
// They are read once the first graph is drawn, or as soon as one of them is shown.
import { type ComponentType, useEffect } from "react";
import { create } from "zustand";

const loaders: (() => void)[] = [];

/** Unlike React's `lazy`, it draws at once when it has been loaded ahead of its first use. */
function later<Props extends object>(load: () => Promise<ComponentType<Props>>) {
  const useLoaded = create<{ Part?: ComponentType<Props> }>(() => ({}));
  function ensureLoaded() {
    if (!useLoaded.getState().Part) load().then((Part) => useLoaded.setState({ Part }));
  }
  loaders.push(ensureLoaded);
  return (props: Props) => {
    const { Part } = useLoaded();
    useEffect(ensureLoaded, []);
    return Part && <Part {...props} />;
  };
}

export function loadTheRest() {
  for (const load of loaders) load();
}

export const CodeEditor = later(async () => (await import("../controls/CodeEditor")).CodeEditor);
export const CodeField = later(async () => (await import("../form/CodeField")).CodeField);
export const ConditionEditor = later(
  async () => (await import("../canvas/ConditionEditor")).ConditionEditor,
);
export const Markdown = later(async () => (await import("../markdown/Markdown")).Markdown);
export const Preview = later(async () => (await import("../export/Preview")).Preview);
