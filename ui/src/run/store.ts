// The open run. A live run and a stored one arrive the same way, as updates from Rust.
import { Channel } from "@tauri-apps/api/core";
import { create } from "zustand";
import { hostPath } from "../agents/inside";
import { commands, type Outline, type RunUpdate, type Version } from "../bindings";
import { focus, useFocus } from "../shell/focus";
import { applyUpdate, NO_RECORD, type RunRecord } from "./record";

type State = RunRecord & {
  id: string | null;
  /** The version of its graph that it is to go on with. */
  version: Version;
  /** The run's own copies of its graphs, by node path, fetched as they are entered. */
  outlines: Record<string, Outline | null>;
};

const NO_RUN: State = { ...NO_RECORD, id: null, version: "pinned", outlines: {} };

export const useRun = create<State>(() => NO_RUN);

let watching: Channel<RunUpdate> | undefined;

export function closeRun() {
  if (!watching) return;
  watching = undefined;
  useRun.setState(NO_RUN);
  focus(({ inspector }) => ({
    span: null,
    step: null,
    inspector: inspector === "Data" ? "Settings" : inspector,
  }));
}

/** A redraw goes through the whole run, so while one is being read they grow rarer as it grows. */
const readingPauseMs = () => useRun.getState().spans.length / 20;

export async function watchRun(id: string) {
  closeRun();
  // Updates are drawn once a frame, so a slow frame does not leave a backlog of redraws.
  const arrived: RunUpdate[] = [];
  const drawSoon = () => requestAnimationFrame(draw);
  const channel = new Channel<RunUpdate>((update) => {
    if (channel !== watching) return;
    arrived.push(update);
    if (!update.head.loading) drawSoon();
    else if (arrived.length === 1) setTimeout(drawSoon, readingPauseMs());
  });
  function draw() {
    if (channel !== watching || arrived.length === 0) return;
    const before = useRun.getState();
    const after = arrived.splice(0).reduce<RunRecord>(applyUpdate, before);
    useRun.setState(after);
    const asks = after.head?.status === "waiting" && after.head !== before.head;
    if (asks && useFocus.getState().inspector !== "Chat") focus({ inspector: "Run" });
  }
  watching = channel;
  useRun.setState({ id });
  await commands.watchRun(id, channel);
  await pinOutlines();
}

/** The open run, once all that is stored of it has arrived. */
export function loadedRun(): Promise<RunRecord> {
  return new Promise((resolve) => {
    const stop = useRun.subscribe(check);
    function check(run: State) {
      if (run.id !== null && run.head?.loading !== false) return;
      stop();
      resolve(run);
    }
    check(useRun.getState());
  });
}

/** Fetches the run's copies of the graphs on the way to the canvas. */
export async function pinOutlines() {
  const paths = new Set(["", ...useFocus.getState().trail.map(hostPath)]);
  await Promise.all([...paths].map(pinnedOutline));
}

export async function pinnedOutline(path: string): Promise<Outline | null> {
  const { id, outlines } = useRun.getState();
  if (id === null) return null;
  const known = outlines[path];
  if (known !== undefined) return known;
  const outline = await commands.runGraph(id, path);
  useRun.setState((run) =>
    run.id === id ? { outlines: { ...run.outlines, [path]: outline } } : {},
  );
  return outline;
}
