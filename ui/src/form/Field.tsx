import type { ReactNode } from "react";
import { withCode } from "../controls/withCode";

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
          {withCode(error)}
        </p>
      ))}
      {help && <p className="faint small">{withCode(help)}</p>}
    </div>
  );
}
