// Try a request, and watch its stages.

import { el, fill } from "./dom.js";
import { notice, storeNotice } from "./labels.js";
import { runView } from "./run.js";
import { watch } from "./server.js";
import { stageTracker } from "./stages.js";

const EFFORTS = {
  fast: "The fast judge, the evidence and one repair",
  standard: "Adds the model judge and the critics when they are needed",
  thorough: "Always asks the model judge and the critics",
};
const EXAMPLES = {
  "A SQL lookup": ["Write a Flask route that looks up a user by name in a SQLite database.", ""],
  "A config loader": ["Write a Python function load_config(path) that reads a YAML file.", ""],
  "A function with tests": [
    "Write a Python function slugify(title) that makes a URL slug.",
    'assert slugify("Hello, World!") == "hello-world"\nassert slugify("  a  b ") == "a-b"\n',
  ],
};

export function trialView(settings) {
  const prompt = el("textarea", {
    id: "prompt",
    name: "prompt",
    rows: 3,
    placeholder: "Describe the code you want…",
    "aria-label": "Prompt",
  });
  const tests = el("textarea.mono", {
    name: "tests",
    rows: 4,
    spellcheck: "false",
    placeholder: "assert add(2, 2) == 4",
    "aria-label": "Tests",
  });
  const testsBox = el(
    "details",
    el("summary", "Tests ", el("span.muted", "optional: asserts, pytest or unittest")),
    tests,
  );
  const start = el(
    "button.primary",
    { "aria-keyshortcuts": "Control+Enter", title: "Ctrl+Enter" },
    "Run",
  );
  const cancel = el(
    "button",
    { type: "button", hidden: "", title: "Esc", onclick: () => running?.abort() },
    "Cancel",
  );
  const form = el(
    "form.card.trial",
    { onsubmit: submit },
    prompt,
    testsBox,
    el("div.toolbar", efforts(settings.effort), cancel, start),
  );
  const outcome = el("div.stack", examples(useExample));
  let running = null;

  function useExample([text, source]) {
    prompt.value = text;
    tests.value = source;
    testsBox.open = Boolean(source);
    prompt.focus();
  }

  function setRunning(controller) {
    running = controller;
    if (document.activeElement.closest(".toolbar")) prompt.focus({ preventScroll: true });
    start.disabled = Boolean(controller);
    cancel.hidden = !controller;
  }

  async function submit(event) {
    event.preventDefault();
    if (running) return;
    setRunning(new AbortController());
    const prompted = prompt.value;
    const stages = stageTracker();
    fill(outcome, stages.node).scrollIntoView({ block: "nearest" });
    try {
      const { view, warning } = await watch(
        "runs",
        Object.fromEntries(new FormData(form)),
        running.signal,
        stages.report,
      );
      stages.end(view.run.answer.status === "refused" ? "refused" : "done");
      fill(
        outcome,
        stages.node,
        warning && notice("warning", "This run was not stored", warning),
        runView(view, { live: true }),
      );
      // Someone who is already typing the next request is left where they are.
      if (prompt.value === prompted) outcome.scrollIntoView();
    } catch (error) {
      const started = stages.end("stopped");
      const ending = running.signal.aborted
        ? notice("plain", "Cancelled", "The run was stopped.")
        : notice("error", "The request failed", error.message);
      fill(outcome, started && stages.node, ending);
    }
    setRunning(null);
  }

  addEventListener("keydown", (event) => {
    if (!form.isConnected || event.isComposing) return;
    if (event.key === "Escape") running?.abort();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit(event);
  });

  const lead =
    "It is screened, drafted, checked and repaired, and the answer comes with its evidence.";
  return el(
    "div.stack",
    el("header", el("h1", "Try a request"), el("p.muted", lead)),
    storeNotice(settings),
    form,
    outcome,
  );
}

function efforts(chosen) {
  const options = Object.entries(EFFORTS).map(([value, title]) =>
    el(
      "label",
      { title },
      el("input", { type: "radio", name: "effort", value, checked: value === chosen }),
      value,
    ),
  );
  return el("div.segments", { role: "radiogroup", "aria-label": "Effort" }, options);
}

function examples(use) {
  const buttons = Object.entries(EXAMPLES).map(([name, example]) =>
    el("button", { onclick: () => use(example) }, name),
  );
  return el("p.toolbar", el("span.muted", "Or start from"), buttons);
}
