import * as Menu from "@radix-ui/react-dropdown-menu";
import { BookOpen, ChevronDown, Folder, FolderOpen } from "lucide-react";
import logo from "../../../src-tauri/icons/icon.svg";
import { Button } from "../controls/Button";
import { chooseFolder, openExamples, openFolder } from "./actions";
import { useWorkspace } from "./store";

export function WorkspaceMenu() {
  const workspace = useWorkspace((state) => state.workspace);
  const recent = workspace?.recent.filter((folder) => folder !== workspace.folder) ?? [];
  return (
    <Menu.Root modal={false}>
      <Menu.Trigger asChild>
        <Button
          look="quiet"
          title={workspace?.folder}
          aria-label="Workspace"
          style={{ maxWidth: 190 }}
        >
          <img src={logo} alt="" width={20} height={20} />
          <span className="clip">{workspace?.name ?? "Superstep"}</span>
          <ChevronDown />
        </Button>
      </Menu.Trigger>
      <Menu.Portal>
        <Menu.Content className="menu" align="start" sideOffset={4}>
          <Menu.Item className="list-row" onSelect={chooseFolder}>
            <FolderOpen /> Open folder…
          </Menu.Item>
          <Menu.Item className="list-row" onSelect={openExamples}>
            <BookOpen /> Open the examples
          </Menu.Item>
          {recent.length > 0 && <Menu.Label className="heading">Recent</Menu.Label>}
          {recent.map((folder) => (
            <Menu.Item
              key={folder}
              className="list-row"
              title={folder}
              onSelect={() => openFolder(folder)}
            >
              <Folder /> <span className="clip">{folder}</span>
            </Menu.Item>
          ))}
        </Menu.Content>
      </Menu.Portal>
    </Menu.Root>
  );
}
