import { FileCode } from "lucide-react";
import { Empty } from "../controls/Empty";
import { rootFile, useFocus } from "../shell/focus";
import { Preview } from "../shell/later";

/** The exported code beside the canvas, where it follows each edit. */
export function CodePanel() {
  const file = useFocus(rootFile);
  if (!file) return <Empty icon={FileCode}>Open a graph to see it as Rust.</Empty>;
  return <Preview key={file} file={file} />;
}
