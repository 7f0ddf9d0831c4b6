import { Hammer } from "lucide-react";
import { useLayoutEffect, useRef } from "react";
import { commands } from "../bindings";
import { Button } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { Empty } from "../controls/Empty";
import { type Build, useBuild } from "./build";

const TONES: [RegExp, string][] = [
  [/^error|FAILED|panicked/, "error"],
  [/^warning/, "warning"],
  [/^test result: ok|\.\.\. ok$/, "done"],
  [/^\$ cargo|^ +(Compiling|Downloaded|Finished|Running)/, "note"],
];

export function BuildLog({ folder }: { folder: string | undefined }) {
  const build = useBuild();
  const log = useRef<HTMLPreElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    if (follows.current) log.current?.scrollTo(0, log.current.scrollHeight);
  });
  if (!build.status || (build.folder !== folder && build.status !== "running"))
    return (
      <Empty icon={Hammer}>Build and test runs Cargo on the crate, and shows what it says.</Empty>
    );
  return (
    <div className="stack padded export-build">
      <Standing {...build} />
      <pre
        ref={log}
        className="mono scroll"
        role="log"
        aria-label="Cargo's output"
        onScroll={({ currentTarget: box }) => {
          follows.current = box.scrollHeight - box.scrollTop - box.clientHeight < 24;
        }}
      >
        {build.lines.map((line, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: lines have no identity but their place
          <span key={index} data-tone={TONES.find(([form]) => form.test(line))?.[1]}>
            {line}
          </span>
        ))}
      </pre>
    </div>
  );
}

function Standing({ status, stage, progress }: Build) {
  if (status === "passed")
    return <Callout tone="done">The crate builds, and its tests pass.</Callout>;
  if (status === "stopped") return <Callout tone="note">Stopped.</Callout>;
  if (status === "failed")
    return (
      <Callout tone="error">
        {stage === "build" ? "The crate does not build." : "Its tests fail."}
      </Callout>
    );
  return (
    <div className="row">
      <strong>{stage === "build" ? "Building" : "Testing"}</strong>
      <progress
        className="grow"
        aria-label="Progress"
        value={progress?.done ?? 0}
        max={progress?.total ?? 1}
      />
      {progress && (
        <span className="faint">
          {progress.done} of {progress.total}
        </span>
      )}
      <Button onClick={() => commands.stopBuild()}>Stop</Button>
    </div>
  );
}
