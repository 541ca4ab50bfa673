import { useEffect } from "react";

const TYPING = 'input:not([type="checkbox"]), textarea, select, [role="menu"]';

/** Single-key shortcuts. They rest while someone types, and while a dialog is open. */
export function useKeys(handlers: Record<string, () => void>): void {
  useEffect(() => {
    function handle(event: KeyboardEvent): void {
      const isTyping = event.target instanceof Element && event.target.closest(TYPING);
      if (
        isTyping ||
        event.ctrlKey ||
        event.metaKey ||
        event.altKey ||
        document.querySelector('[role="dialog"]')
      )
        return;
      if (!Object.hasOwn(handlers, event.key)) return;
      event.preventDefault();
      handlers[event.key]?.();
    }
    // While capturing, so that the Escape that closes a dialog still finds it open.
    window.addEventListener("keydown", handle, true);
    return () => window.removeEventListener("keydown", handle, true);
  });
}
