import { Button, IconButton } from "../controls/Button";
import { type Command, keysOf } from "./command";

type Props = { command: Command; look?: "primary" | "quiet" | "plain" };

/** An icon alone, or with its name when it is given a look. */
export function CommandButton({ command, look }: Props) {
  const { name, icon, run } = command;
  const keys = keysOf(command);
  const title = keys ? `${name} (${keys})` : name;
  const common = { icon, title, disabled: !run, onClick: run ? () => run() : undefined };
  if (!look) return <IconButton {...common} label={name} />;
  return (
    <Button {...common} aria-label={name} look={look === "plain" ? undefined : look}>
      {name}
    </Button>
  );
}
