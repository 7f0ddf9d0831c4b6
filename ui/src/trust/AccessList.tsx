import { FileText, FolderOpen, Globe, KeyRound, type LucideIcon, Terminal } from "lucide-react";
import type { ReactNode } from "react";
import type { Access } from "../bindings";

const GROUPS: [LucideIcon, string, Access["type"][]][] = [
  [Terminal, "Starts programs, which can do all that you can", ["command"]],
  [KeyRound, "Hands over secrets", ["secret"]],
  [Globe, "Sends requests", ["host", "any_host"]],
  [FileText, "Reads and writes files elsewhere", ["file"]],
  [FolderOpen, "Uses the connections and files of another folder", ["folder"]],
];

/** Characters that reorder or hide text would let one command pass for another. */
function exact(text: string) {
  const escaped = (character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return <code>{text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, escaped)}</code>;
}

function describe(access: Access): ReactNode {
  switch (access.type) {
    case "command":
      return (
        <>
          {exact(access.command)}
          <br />
          in {exact(access.folder)}
        </>
      );
    case "secret":
      return (
        <>
          {exact(access.secret)} to {exact(access.destination)}
        </>
      );
    case "host":
      return exact(access.host);
    case "any_host":
      return <>any host that a run puts in {exact(access.url)}</>;
    default:
      return exact(access.path);
  }
}

/** What a workspace reaches outside itself, in full. Those in `fresh` are marked as new. */
export function AccessList({ all, fresh = [] }: { all: Access[]; fresh?: Access[] }) {
  return GROUPS.map(([Icon, title, types]) => {
    const items = all.filter(({ type }) => types.includes(type));
    if (items.length === 0) return null;
    return (
      <section key={title} aria-label={title} className="access">
        <h3 className="heading">
          <Icon /> {title}
        </h3>
        <ul>
          {items.map((access) => (
            <li key={JSON.stringify(access)}>
              <span className="grow prose">{describe(access)}</span>
              {fresh.includes(access) && (
                <span className="badge" data-tone="warning">
                  new
                </span>
              )}
            </li>
          ))}
        </ul>
      </section>
    );
  });
}
