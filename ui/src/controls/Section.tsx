import type { ReactNode } from "react";

type Props = { title: string; actions?: ReactNode; children: ReactNode };

export function Section({ title, actions, children }: Props) {
  return (
    <section aria-label={title}>
      <header className="heading">
        <h2 className="grow clip">{title}</h2>
        {actions}
      </header>
      {children}
    </section>
  );
}
