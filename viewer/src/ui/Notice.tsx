// Stands where there is nothing to show: says why, and offers a way on.

import type { ComponentChildren } from "preact";
import { Icon } from "./Icon";

export interface Remedy {
  label: string;
  run: () => void;
}

interface Props {
  kind: "loading" | "empty" | "error";
  title: string;
  remedies?: readonly Remedy[];
  children?: ComponentChildren;
}

export function Notice({ kind, title, remedies = [], children }: Props) {
  return (
    <div class={`notice notice-${kind}`} role={kind === "error" ? "alert" : "status"}>
      {kind === "loading" ? (
        <span class="spinner" />
      ) : (
        <Icon name={kind === "error" ? "warning" : "search"} />
      )}
      <strong>{title}</strong>
      {children && <p>{children}</p>}
      <div class="remedies">
        {remedies.map(({ label, run }) => (
          <button key={label} class="button" onClick={run}>
            {label}
          </button>
        ))}
      </div>
    </div>
  );
}
