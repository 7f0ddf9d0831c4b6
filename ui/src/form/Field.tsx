import type { ReactNode } from "react";

type Props = { name: string; note?: string; help?: string; errors?: string[]; children: ReactNode };

export function Field({ name, note, help, errors, children }: Props) {
  return (
    <div className="field" data-field={name}>
      <div className="row">
        <span className="field-name grow clip">{name}</span>
        {note && <span className="faint small">{note}</span>}
      </div>
      {children}
      {errors?.map((error) => (
        <p key={error} className="toned small prose" data-tone="error">
          {error}
        </p>
      ))}
      {help && <p className="faint small">{withCode(help)}</p>}
    </div>
  );
}

/** Descriptions come from Rust's doc comments, where backticks mark code. */
export function withCode(text: string): ReactNode {
  return text.split("`").map((part, index) =>
    // biome-ignore lint/suspicious/noArrayIndexKey: the parts of one string never move
    index % 2 === 1 ? <code key={index}>{part}</code> : part,
  );
}
