// Single keys that work a view, and the line that lists them.

import { el } from "./dom.js";

export const isPlainKey = (event) =>
  !(event.ctrlKey || event.metaKey || event.altKey) &&
  !event.target.matches("input:not([type=radio]), textarea, select");

let current;
addEventListener("keydown", (event) => {
  const action = current?.view.isConnected && isPlainKey(event) && current.actions[event.key];
  if (!action) return;
  event.preventDefault();
  action(event);
});

export function withKeys(view, actions) {
  view.addEventListener("shown", () => (current = { view, actions }));
  return view;
}

export const legend = (keys) =>
  el(
    "p.muted.keys",
    Object.entries(keys).map(([names, meaning]) => [
      names.split(" ").map((name) => el("kbd", name)),
      ` ${meaning} `,
    ]),
  );
