import type { ReactNode } from "react";

type Props<Tab extends string> = {
  label: string;
  tabs: readonly Tab[];
  current: Tab;
  badges?: Partial<Record<Tab, ReactNode>>;
  onChange: (tab: Tab) => void;
};

export function Tabs<Tab extends string>({ label, tabs, current, badges, onChange }: Props<Tab>) {
  return (
    <div className="tabs grow" role="tablist" aria-label={label}>
      {tabs.map((tab) => (
        <button
          key={tab}
          type="button"
          role="tab"
          name={tab}
          aria-selected={tab === current}
          onClick={() => onChange(tab)}
        >
          {tab}
          {badges?.[tab]}
        </button>
      ))}
    </div>
  );
}
