import { ChevronDown } from "lucide-react";

type Props = {
  label: string;
  options: string[];
  value: string | undefined;
  /** Shown while nothing is chosen. */
  placeholder?: string;
  clearable?: boolean;
  onChange: (value: string | undefined) => void;
};

export function Select({ label, options, value, placeholder, clearable, onChange }: Props) {
  // A value that is no longer on offer is still what the file says, so it stays in view.
  const shown = value === undefined || options.includes(value) ? options : [value, ...options];
  return (
    <div className="select grow">
      <select
        className={value === undefined ? "input faint" : "input"}
        aria-label={label}
        value={value === undefined ? -1 : shown.indexOf(value)}
        onChange={(event) => onChange(shown[Number(event.target.value)])}
      >
        {(clearable || value === undefined) && (
          <option value={-1}>{placeholder ?? "Choose…"}</option>
        )}
        {shown.map((option, index) => (
          <option key={option} value={index}>
            {option}
          </option>
        ))}
      </select>
      <ChevronDown />
    </div>
  );
}

/** A short choice with every option in view. */
export function Segmented({ label, options, value, clearable, onChange }: Props) {
  return (
    <fieldset className="segmented" aria-label={label}>
      {options.map((option) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === value}
          onClick={() => onChange(clearable && option === value ? undefined : option)}
        >
          {option}
        </button>
      ))}
    </fieldset>
  );
}
