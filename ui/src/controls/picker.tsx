import { Command, useCommandState } from "cmdk";
import { type ReactNode, useState } from "react";
import { closeDialog, Dialog, showDialog } from "./dialog";
import { withCode } from "./withCode";

export type Choice = {
  name: string;
  icon: ReactNode;
  detail?: string;
  keys?: string;
  /** The heading that it is listed under until something is typed. */
  group?: string;
  /** More text that a search looks through. */
  content?: string;
  /** Other names by which a search finds it, separated by spaces. */
  words?: string;
  /** Shown in full under the list while it is highlighted. */
  about?: string;
  pick(): void;
};

/** More than anyone scrolls through; typing narrows a longer list. */
const MOST_SHOWN = 100;

/** Names that start with the query come first, then words that do, other names, details and content. */
function matching(choices: Choice[], query: string): Choice[] {
  const find = (text = "") => text.toLowerCase().indexOf(query);
  const ranks: Choice[][] = [[], [], [], [], [], []];
  for (const choice of choices) {
    const { name, words, detail, content } = choice;
    const inName = find(name);
    const inContent = find(content);
    if (inName === 0) ranks[name.length === query.length ? 0 : 1]?.push(choice);
    else if (words?.split(" ").some((word) => word.startsWith(query))) ranks[2]?.push(choice);
    else if (inName > 0) ranks[3]?.push(choice);
    else if (find(detail) >= 0) ranks[4]?.push(choice);
    else if (content && inContent >= 0) {
      const from = Math.max(0, inContent - 24);
      ranks[5]?.push({ ...choice, detail: `…${content.slice(from, from + 120)}` });
    }
  }
  return ranks.flat();
}

function Picker({ title, choices }: { title: string; choices: Choice[] }) {
  const [typed, setTyped] = useState("");
  const query = typed.trim().toLowerCase();
  const found = query ? matching(choices, query) : choices;
  const shown = found.slice(0, MOST_SHOWN);
  const headingOf = (choice?: Choice) => (query ? undefined : choice?.group);
  return (
    <Command className="picker" label={title} shouldFilter={false} loop>
      <Command.Input placeholder={`${title}…`} value={typed} onValueChange={setTyped} />
      <Command.List>
        <Command.Empty className="empty">Nothing matches.</Command.Empty>
        {shown.flatMap((choice, index) => [
          headingOf(choice) !== headingOf(shown[index - 1]) && (
            <div key={`heading ${choice.name}`} className="heading">
              {choice.group}
            </div>
          ),
          <Row key={`choice ${choice.name}`} {...choice} />,
        ])}
        {found.length > shown.length && (
          <p className="hint">{found.length - shown.length} more. Type to narrow the list.</p>
        )}
      </Command.List>
      {choices.some(({ about }) => about) && <About choices={shown} />}
    </Command>
  );
}

function About({ choices }: { choices: Choice[] }) {
  const highlighted = useCommandState((state) => state.value);
  const about = choices.find(({ name }) => name === highlighted)?.about;
  return <footer className="faint">{withCode(about ?? "")}</footer>;
}

function Row({ name, icon, detail, keys, pick }: Choice) {
  function choose() {
    closeDialog();
    pick();
  }
  return (
    <Command.Item className="list-row" value={name} onSelect={choose}>
      {icon}
      <span style={{ minWidth: 96 }}>{name}</span>
      <span className="grow clip faint">{detail}</span>
      {keys && <kbd>{keys}</kbd>}
    </Command.Item>
  );
}

/** Opens a searchable list. */
export function showPicker(title: string, choices: Choice[]) {
  showDialog(
    <Dialog key={title} title={title} look="bare">
      <Picker title={title} choices={choices} />
    </Dialog>,
  );
}
