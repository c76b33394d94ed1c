// Saves as the person goes, one request at a time, and says whether all is saved.

import { el, fill } from "./dom.js";

const unsaved = new Set();
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

/** `write` sends the state as it is when called. `save` resolves to whether it is stored. */
export function saver(write) {
  const node = el("span.muted.saving", { role: "status" }, "Saved");
  let queue = Promise.resolve(true);
  let changes = 0;

  async function attempt(change) {
    if (change < changes) return false;
    try {
      await write();
    } catch (error) {
      const retry = el("button.small", { onclick: save }, "Try again");
      fill(node, el("span.bad", `Not saved. ${error.message} `), retry);
      return false;
    }
    if (change === changes) {
      unsaved.delete(node);
      fill(node, "Saved");
    }
    return true;
  }

  function save() {
    const change = ++changes;
    unsaved.add(node);
    fill(node, "Saving…");
    return (queue = queue.then(() => attempt(change)));
  }

  return { node, save };
}
