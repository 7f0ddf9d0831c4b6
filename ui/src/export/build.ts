// The latest build of an exported crate. It goes on while its dialog is closed.
import { Channel } from "@tauri-apps/api/core";
import { create } from "zustand";
import { type BuildEvent, type BuildStage, commands } from "../bindings";
import { withConsent } from "../trust/withConsent";

const MOST_LINES = 5000;

export type Build = {
  folder?: string;
  stage?: BuildStage;
  status?: "running" | "passed" | "failed" | "stopped";
  progress?: { done: number; total: number };
  lines: string[];
};

export const useBuild = create<Build>(() => ({ lines: [] }));

function follow(build: Build, event: BuildEvent): Partial<Build> {
  switch (event.type) {
    case "began":
      return {
        stage: event.stage,
        status: "running",
        progress: undefined,
        lines: [...build.lines, `$ cargo ${event.stage}`],
      };
    case "progress":
      return { progress: event };
    case "line":
      return { lines: [...build.lines.slice(-MOST_LINES), event.text] };
    case "ended":
      if (event.passed === null) return { status: "stopped" };
      return { status: event.passed ? "passed" : "failed" };
  }
}

export async function startBuild(folder: string) {
  useBuild.setState({ folder, lines: [] }, true);
  const events = () =>
    new Channel<BuildEvent>((event) => useBuild.setState((now) => follow(now, event)));
  try {
    await withConsent(() => commands.buildExport(folder, events()));
  } catch (failure) {
    useBuild.setState({ status: undefined });
    throw failure;
  }
}
