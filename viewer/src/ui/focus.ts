// Sends the keyboard to a part of the page.

const primary = () => document.querySelector<HTMLElement>("[data-primary]");

/**
 * To the tree, table or chart of the open tab. The panel holds the focus meanwhile, since the tab
 * may be about to change, or still be loading; `claimFocus` then takes it from there.
 */
export function focusPrimary(): void {
  document.getElementById("panel")?.focus();
  queueMicrotask(() => claimFocus(primary()));
}

export function claimFocus(element: HTMLElement | null): void {
  const holder = document.activeElement;
  if (holder === document.body || holder?.id === "panel") element?.focus({ preventScroll: true });
}

export function focusField(id: string): void {
  const field = document.getElementById(id);
  if (!(field instanceof HTMLInputElement)) return;
  field.focus();
  field.select();
}

/** A key that nothing has used yet, pressed without Ctrl or Alt and outside a text field. */
export function isPlainKey(event: KeyboardEvent): boolean {
  const { target } = event;
  const typing =
    target instanceof HTMLSelectElement ||
    target instanceof HTMLTextAreaElement ||
    (target instanceof HTMLInputElement && target.type !== "checkbox");
  const modified =
    (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  return !event.defaultPrevented && !modified && !typing;
}
