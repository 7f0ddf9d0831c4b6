import { Command } from "cmdk";
import type { ReactNode } from "react";
import { closeDialog, Dialog, showDialog } from "./dialog";

export type Choice = {
  name: string;
  icon: ReactNode;
  detail?: string;
  keys?: string;
  pick(): void;
};

/** Names that start with the query come first, then other names, then matches in the detail. */
function rank(name: string, query: string, [detail = ""]: string[] = []) {
  const find = (text: string) => text.toLowerCase().indexOf(query.trim().toLowerCase());
  if (find(name) >= 0) return find(name) === 0 ? 1 : 0.6;
  return find(detail) >= 0 ? 0.3 : 0;
}

/** Opens a searchable list. */
export function showPicker(title: string, choices: Choice[]) {
  showDialog(
    <Dialog key={title} title={title} look="bare">
      <Command className="picker" label={title} filter={rank} loop>
        <Command.Input placeholder={`${title}…`} />
        <Command.List>
          <Command.Empty className="empty">Nothing matches.</Command.Empty>
          {choices.map(({ name, icon, detail, keys, pick }) => (
            <Command.Item
              key={name}
              className="list-row"
              value={name}
              keywords={[detail ?? ""]}
              onSelect={() => {
                closeDialog();
                pick();
              }}
            >
              {icon}
              <span style={{ minWidth: 88 }}>{name}</span>
              <span className="grow clip faint">{detail}</span>
              {keys && <kbd>{keys}</kbd>}
            </Command.Item>
          ))}
        </Command.List>
      </Command>
    </Dialog>,
  );
}
