import { useState } from "react";

type Props = { noun: string; to: string; add(name: string): void };

/** Adds on Enter and keeps the focus, so that a list is typed in one go. */
export function AddByName({ noun, to, add }: Props) {
  const [name, setName] = useState("");
  function commit() {
    if (name.trim()) add(name.trim());
    setName("");
  }
  return (
    <div className="row type-row">
      <input
        className="input adder"
        aria-label={`Add a ${noun} to ${to}`}
        placeholder={`Add a ${noun}`}
        spellCheck={false}
        value={name}
        onChange={({ target }) => setName(target.value)}
        onBlur={commit}
        onKeyDown={({ key }) => key === "Enter" && commit()}
      />
    </div>
  );
}
