// The list of reviews, and the two ways to start one: with code, or with a bug of one's own.

import { el, fill } from "./dom.js";
import { moment, notice, storeNotice } from "./labels.js";
import { get, watch } from "./server.js";

export async function reviewsView(settings, { start }) {
  const reviews = await get("reviews");
  const mode = (label, href, chosen) => el("a", { href, "aria-current": chosen && "true" }, label);
  const tampering = start === "tamper";
  const lead = tampering
    ? "Put a subtle bug into working Python. A test must prove it; then the critic has three tries."
    : "The critic highlights what it doubts. You keep, remove, edit and add.";
  const modes = el(
    "nav.segments",
    { "aria-label": "Start" },
    mode("Review code", "#/reviews", !tampering),
    mode("Tamper", "#/reviews?start=tamper", tampering),
  );
  const download = el("a.button", { href: "ui/reviews.jsonl" }, "Export as training data");
  return el(
    "div.stack",
    el("header.toolbar.spread", el("div", el("h1", "Reviews"), el("p.muted", lead)), modes),
    storeNotice(settings),
    tampering ? tamperForm() : reviewForm(settings),
    reviews.length && [el("ol.card.run-list", reviews.map(rowOf)), el("nav.toolbar", download)],
  );
}

const field = (label, name, attributes = {}) =>
  el("label", label, el("textarea.mono", { name, spellcheck: "false", ...attributes }));

function reviewForm({ languages }) {
  const options = languages.map((name) => el("option", { selected: name === "python" }, name));
  return formFor(
    "reviews",
    "Find bugs",
    [field("Code", "code", { id: "prompt", required: "" }), field("Tests (optional)", "tests")],
    el("select", { name: "language", "aria-label": "Language" }, options),
  );
}

function tamperForm() {
  const needed = { required: "" };
  let copied = "";
  function copyAcross({ target }) {
    const twin = target.form.elements.code;
    if (twin.value === copied) twin.value = copied = target.value;
  }
  return formFor("tampers", "Prove it", [
    el(
      "div.pair",
      field("Working code", "correct", { id: "prompt", oninput: copyAcross, ...needed }),
      field("With your bug", "code", needed),
    ),
    field("Tests", "tests", needed),
    el("label", "What the bug is", el("input", { name: "description", ...needed })),
  ]);
}

function formFor(path, verb, fields, tools) {
  const start = el("button.primary", { title: "Ctrl+Enter" }, verb);
  const progress = el("span.muted.progress", { role: "status" });
  const outcome = el("div");
  const form = el(
    "form.card.trial.starter",
    { onsubmit, onkeydown },
    fields,
    el("div.toolbar", tools, progress, start),
  );

  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (start.disabled) return;
    start.disabled = true;
    fill(outcome);
    try {
      const report = ({ message }) => fill(progress, `${message}…`);
      const { id } = await watch(path, Object.fromEntries(new FormData(form)), undefined, report);
      if (form.isConnected) location.hash = `#/reviews/${id}`;
    } catch (error) {
      fill(outcome, notice("error", "That did not work", error.message));
    }
    fill(progress);
    start.disabled = false;
  }

  return [form, outcome];
}

function rowOf({ id, created, title, language, is_tamper, open, unrated }) {
  const rate = unrated && el("a.rate", { href: `#/ratings/${id}` }, `Rate ${unrated}`);
  return el(
    "li.review-row",
    el(
      "a.run-row",
      { href: `#/reviews/${id}` },
      el(`span.badge.${is_tamper ? "refused" : "plain"}`, is_tamper ? "Tamper" : "Review"),
      el("span.title.mono", title),
      el("span.origin.muted", language),
      el("span.tally", open && el("span.bad", `${open} to decide`)),
      moment(created),
    ),
    rate,
  );
}
