import { Search } from "lucide-react";

type Props = { label: string; value: string; onChange(text: string): void };

export function SearchBox({ label, value, onChange }: Props) {
  return (
    <label className="input search-box">
      <Search className="faint" />
      <input
        aria-label={label}
        placeholder={label}
        spellCheck={false}
        value={value}
        onChange={(event) => onChange(event.target.value)}
        onKeyDown={({ key }) => key === "Escape" && onChange("")}
      />
    </label>
  );
}
