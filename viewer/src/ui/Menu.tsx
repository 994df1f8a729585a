// A context menu. It takes the keyboard while it is open, and gives it back.

import { useLayoutEffect, useRef } from "preact/hooks";
import { useListener } from "../hooks/useListener";
import { printable } from "../text/names";
import { moveBeside, type Point } from "./placement";

export interface MenuItem {
  label: string;
  /** What it acts on, where the label does not say. */
  detail?: string;
  hint?: string;
  key?: string;
  run: () => void;
}

export interface MenuSpec {
  at: Point;
  title: string;
  groups: MenuItem[][];
}

export function Menu({ menu, onClose }: { menu: MenuSpec; onClose: () => void }) {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement;
    moveBeside(ref.current, menu.at, 2);
    ref.current?.focus();
    return () => {
      if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
    };
  }, [menu]);
  useListener("pointerdown", (event) => {
    if (!ref.current?.contains(event.target as Node)) onClose();
  });
  useListener("resize", onClose);
  useListener("popstate", onClose);

  const choose = (item: MenuItem) => {
    onClose();
    item.run();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    event.stopPropagation();
    const buttons = [...(ref.current?.querySelectorAll("button") ?? [])];
    const at = buttons.findIndex((button) => button === document.activeElement);
    const moves: Record<string, number> = {
      ArrowDown: at + 1,
      ArrowUp: Math.max(at, 0) - 1,
      Home: 0,
      End: -1,
    };
    const next = moves[event.key];
    const item = menu.groups.flat().find(({ key }) => key === event.key);
    if (next !== undefined) buttons.at(next % buttons.length)?.focus();
    else if (event.key === "Escape" || event.key === "Tab") onClose();
    else if (item && event.key.length === 1 && !event.ctrlKey && !event.metaKey) choose(item);
    else return;
    event.preventDefault();
  };

  return (
    <div
      ref={ref}
      class="floating menu"
      role="menu"
      aria-label={printable(menu.title)}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onContextMenu={(event) => event.preventDefault()}
    >
      <div class="menu-title clip" aria-hidden="true">
        {printable(menu.title)}
      </div>
      {menu.groups
        .filter((group) => group.length > 0)
        .map((group, index) => (
          <div key={index} class="menu-group" role="group">
            {group.map((item) => (
              <button
                key={item.label}
                role="menuitem"
                tabIndex={-1}
                title={item.hint}
                onClick={() => choose(item)}
                onPointerMove={(event) => event.currentTarget.focus()}
              >
                <span>{item.label}</span>
                <span class="menu-detail clip">{printable(item.detail ?? "")}</span>
                {item.key && <kbd aria-hidden="true">{item.key}</kbd>}
              </button>
            ))}
          </div>
        ))}
    </div>
  );
}
