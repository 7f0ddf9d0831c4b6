import type { ReactNode } from "react";

type Props = {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
  /** Shown in place of the label, which stays the accessible name. */
  children?: ReactNode;
};

export function Checkbox({ label, checked, onChange, children }: Props) {
  return (
    <label className="checkbox">
      <input
        type="checkbox"
        aria-label={label}
        checked={checked}
        onChange={({ target }) => onChange(target.checked)}
      />
      {children ?? label}
    </label>
  );
}
