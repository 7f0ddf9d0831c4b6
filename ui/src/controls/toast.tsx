import { X } from "lucide-react";
import { useEffect } from "react";
import { create } from "zustand";
import { Button, IconButton } from "./Button";
import { Callout } from "./Callout";

type Toast = { tone: "error" | "done"; message: string; action?: { label: string; run(): void } };

const useToast = create<{ toast: Toast | null }>(() => ({ toast: null }));

export const showToast = (toast: Toast) => useToast.setState({ toast });
export const dismissToast = () => useToast.setState({ toast: null });

export function ToastHost() {
  const toast = useToast((state) => state.toast);
  useEffect(() => {
    // An error stays until it has been read, and an offer until the next edit.
    if (toast?.tone !== "done" || toast.action) return;
    const timer = setTimeout(dismissToast, 4000);
    return () => clearTimeout(timer);
  }, [toast]);
  if (!toast) return null;
  const { action } = toast;
  function act() {
    dismissToast();
    action?.run();
  }
  return (
    <div className="toast">
      <Callout
        tone={toast.tone}
        actions={
          <>
            {action && <Button onClick={act}>{action.label}</Button>}
            <IconButton icon={X} label="Dismiss" onClick={dismissToast} />
          </>
        }
      >
        {toast.message}
      </Callout>
    </div>
  );
}
