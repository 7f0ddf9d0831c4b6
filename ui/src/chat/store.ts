// The root graph's threads, and the one that is open.
import { Channel } from "@tauri-apps/api/core";
import { useEffect } from "react";
import { create } from "zustand";
import { type Answer, type ChatView, commands, type TurnView, type Version } from "../bindings";
import { breakpointsFor, breakpointsToStart } from "../debugger/breakpoints";
import { afterEdits, useGraph } from "../editor/store";
import { useRun, watchRun } from "../run/store";
import { rootFile, useFocus } from "../shell/focus";
import { withConsent } from "../trust/withConsent";
import { useWorkspace } from "../workspace/store";
import { applyTurns, isUnfinished } from "./turns";

type State = ChatView & {
  file: string | null;
  /** Null until a new thread has its first message. */
  thread: string | null;
  turns: TurnView[];
  /** What has been typed and not sent. It outlasts a visit to another tab. */
  draft: string;
};

const NO_CHAT: State = {
  file: null,
  is_conversational: false,
  threads: [],
  thread: null,
  turns: [],
  draft: "",
};

export const useChat = create<State>(() => NO_CHAT);

let watching: Channel<TurnView[]> | undefined;

export async function openThread(thread: string | null) {
  const channel = new Channel<TurnView[]>((changed) => {
    if (channel !== watching) return;
    useChat.setState(({ turns }) => ({ turns: applyTurns(turns, changed) }));
  });
  watching = channel;
  useChat.setState({ thread, turns: [] });
  if (thread !== null) await commands.watchThread(thread, channel);
}

export async function listThreads() {
  const { file } = useChat.getState();
  const view = file === null ? null : await commands.openChat(file);
  if (!view || file !== useChat.getState().file) return;
  useChat.setState(view);
  // A graph opens where its latest conversation left off.
  if (!watching) await openThread(view.threads[0]?.id ?? null);
}

/** Whether the root graph is one to chat with. Whoever asks keeps the chat on that graph. */
export function useCanChat(): boolean {
  const folder = useWorkspace((state) => state.workspace?.folder);
  const graph = useGraph(useFocus(rootFile));
  const file = graph?.outline ? graph.file : null;
  const kinds = new Set(graph?.outline?.nodes.map(({ kind }) => kind));
  const sort = `${graph?.outline?.input.label} ${[...kinds]}`;
  // biome-ignore lint/correctness/useExhaustiveDependencies: another folder's file is another graph
  useEffect(() => {
    watching = undefined;
    useChat.setState({ ...NO_CHAT, file });
  }, [folder, file]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: Rust's answer rests on these
  useEffect(() => void listThreads(), [folder, file, sort]);
  return useChat((chat) => chat.is_conversational);
}

/** Has the canvas and the panels follow a turn's run. */
export async function showRun(run: string) {
  if (useRun.getState().id !== run) await watchRun(run);
}

export async function sendDraft() {
  const { file, thread, turns, draft } = useChat.getState();
  if (file === null) return;
  const unfinished = isUnfinished(turns.at(-1)) ? "abandon" : "refuse";
  const send = async () =>
    commands.sendMessage(file, thread, draft.trim(), unfinished, await breakpointsToStart());
  const sent = await withConsent(() => afterEdits(send));
  if (!sent || file !== useChat.getState().file) return;
  useChat.setState((now) => ({ draft: now.draft === draft ? "" : now.draft }));
  if (thread === null) await openThread(sent.thread);
  await Promise.all([showRun(sent.run), listThreads()]);
}

export async function continueTurn(
  run: string,
  answers: Answer[] = [],
  version: Version = "pinned",
) {
  await showRun(run);
  const breakpoints = await breakpointsFor(version);
  await withConsent(() => commands.resumeRun(run, answers, breakpoints, "run", version));
  // The canvas still has the copies of the graphs that the run has just given up.
  if (version === "current") await watchRun(run);
}
