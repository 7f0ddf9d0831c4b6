import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

type ButtonProps = ComponentProps<"button"> & { icon?: LucideIcon; look?: "primary" | "quiet" };

export function Button({ icon: Icon, look, children, ...rest }: ButtonProps) {
  return (
    <button type="button" className={`button ${look ?? ""}`} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

type IconButtonProps = ComponentProps<"button"> & { icon: LucideIcon; label: string };

export function IconButton({ icon: Icon, label, ...rest }: IconButtonProps) {
  return (
    <button type="button" className="icon-button" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}
