import { memo } from "react";
import { CommandButton } from "../commands/CommandButton";
import { useCanvasCommands } from "../commands/useCanvasCommands";

export const CanvasTools = memo(({ blank }: { blank: boolean }) => {
  const { zoomOut, zoomIn, fit, tidy, addNote } = useCanvasCommands();
  return (
    <>
      <div className="canvas-tools floating" role="toolbar" aria-label="Canvas">
        {[zoomOut, zoomIn, fit, tidy, addNote].map((command) => (
          <CommandButton key={command.name} command={command} />
        ))}
      </div>
      {blank && (
        <p className="canvas-hint faint">
          Press <kbd>N</kbd> to add the first node, or drag a wire from a dot on <b>start</b>.
        </p>
      )}
    </>
  );
});
