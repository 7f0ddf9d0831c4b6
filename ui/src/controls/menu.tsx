import * as Radix from "@radix-ui/react-dropdown-menu";
import { Fragment } from "react";
import { type Command, keysOf } from "../commands/command";
import { closeDialog, showDialog } from "./dialog";

type Point = { x: number; y: number };

/** Opens a menu at a point of the window. Commands that do not apply are left out. */
export function showMenu(at: Point, ...groups: Command[][]) {
  showDialog(<Menu at={at} groups={groups} />);
}

/** The point under an element, for the menu that it opens. */
export function under(element: Element): Point {
  const { left, bottom } = element.getBoundingClientRect();
  return { x: left, y: bottom + 2 };
}

/** For `showDialog`, when the commands are to follow the window's state while it is open. */
export function Menu({ at, groups }: { at: Point; groups: Command[][] }) {
  const applying = groups
    .map((group) => group.filter(({ run }) => run))
    .filter((group) => group.length > 0);
  return (
    <Radix.Root open modal={false} onOpenChange={closeDialog}>
      <Radix.Trigger asChild>
        <span style={{ position: "fixed", left: at.x, top: at.y }} />
      </Radix.Trigger>
      <Radix.Portal>
        <Radix.Content
          className="menu"
          side="right"
          align="start"
          collisionPadding={8}
          onCloseAutoFocus={(event) => event.preventDefault()}
          onContextMenu={(event) => event.preventDefault()}
        >
          {applying.map((group, index) => (
            <Fragment key={group[0]?.name}>
              {index > 0 && <Radix.Separator className="menu-rule" />}
              {group.map((command) => (
                <Item key={command.name} {...command} />
              ))}
            </Fragment>
          ))}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

function Item(command: Command) {
  const { name, icon: Icon, run } = command;
  function choose(event: Event) {
    // Radix would close the top dialog after `run`, which may be one that `run` opened.
    event.preventDefault();
    closeDialog();
    if (run) run();
  }
  return (
    <Radix.Item className="list-row" aria-label={name} onSelect={choose}>
      <Icon className="faint" />
      <span className="grow">{name}</span>
      <kbd>{keysOf(command)}</kbd>
    </Radix.Item>
  );
}
