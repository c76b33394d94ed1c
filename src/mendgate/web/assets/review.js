// One review: the code, the comments on it, and what repair makes of them.

import { commentCard } from "./comments.js";
import { el, fill } from "./dom.js";
import { legend, withKeys } from "./keys.js";
import { copyButton, notice, prose } from "./labels.js";
import { lineOf, listing } from "./listing.js";
import { saver } from "./saving.js";
import { send, watch } from "./server.js";

const KEYS = {
  "j k": "comments",
  y: "keep",
  x: "remove",
  e: "edit",
  "↑ ↓": "lines (Shift for several)",
  a: "add",
  r: "repair",
  f: "finish and rate",
};

export function reviewView({ review, rows }) {
  const { id, comments } = review;
  const lines = rows.map((row) => lineOf(row, false));
  const code = el("div.lines");
  const repaired = el("div.stack");
  let { revision } = review;
  let cards = new Map();
  let [anchor, cursor] = [0, 0];
  const saving = saver(async () => {
    const written = comments.filter((each) => each.comment.trim() || each.decision !== "added");
    ({ revision } = await send("PUT", `reviews/${id}`, { revision, comments: written }));
  });

  const inOrder = () => comments.toSorted((a, b) => a.end_line - b.end_line);
  const focused = () => comments.find((each) => cards.get(each).contains(document.activeElement));

  function draw(focus, isEditing) {
    cards = new Map(comments.map((c) => [c, commentCard(c, act, isEditing && c === focus)]));
    const standing = comments.filter((each) => each.decision !== "removed");
    const placed = lines.map((line, index) => {
      const covers = (each) => each.line <= index + 1 && index < each.end_line;
      line.classList.toggle("quoted", standing.some(covers));
      return [line, comments.filter((c) => c.end_line === index + 1).map((c) => cards.get(c))];
    });
    fill(code, placed);
    const card = cards.get(focus);
    (card?.querySelector("textarea") ?? card)?.focus();
  }

  function decide(comment, decision) {
    comment.decision = decision;
    saving.save();
    draw(inOrder()[inOrder().indexOf(comment) + 1] ?? comment);
  }

  const original = new Map(comments.map((each) => [each, each.decision]));
  const act = {
    keep(comment) {
      const was = original.get(comment);
      decide(comment, ["added", "edited"].includes(was) ? was : "kept");
    },
    remove: (comment) => decide(comment, "removed"),
    edit: (comment) => draw(comment, true),
    type(comment, text) {
      if (original.get(comment) !== "added") original.set(comment, "edited");
      Object.assign(comment, { comment: text, decision: original.get(comment) });
      saving.save();
    },
    close(comment) {
      if (comment.comment.trim() || comment.decision !== "added") return draw(comment);
      comments.splice(comments.indexOf(comment), 1);
      draw();
      select(cursor);
    },
  };

  function select(index, extend) {
    cursor = Math.max(0, Math.min(lines.length - 1, index));
    if (!extend) anchor = cursor;
    const [first, last] = [anchor, cursor].sort((a, b) => a - b);
    lines.forEach((line, at) => line.classList.toggle("selected", first <= at && at <= last));
    lines[cursor].focus();
  }

  function add() {
    const on = focused();
    const [line, end_line] = on
      ? [on.line, on.end_line]
      : [anchor + 1, cursor + 1].sort((a, b) => a - b);
    const quoted = review.code.split("\n").slice(line - 1, end_line);
    if (!quoted.join("").trim()) return;
    const comment = { line, end_line, quote: "", comment: "", decision: "added" };
    comments.push(comment);
    original.set(comment, "added");
    draw(comment, true);
  }

  async function repair() {
    if (repairButton.disabled) return;
    repairButton.disabled = true;
    try {
      if (!(await saving.save())) throw new Error("The comments are not saved.");
      const report = ({ stage, message }) => fill(repaired, notice("plain", stage, `${message}…`));
      fill(repaired, repairOf(await watch(`reviews/${id}/repair`, {}, undefined, report)));
    } catch (error) {
      fill(repaired, notice("error", "The repair failed", error.message));
    }
    repairButton.disabled = false;
    repaired.scrollIntoView({ block: "nearest" });
  }

  const leave = (method, path, address) =>
    send(method, path, {}).then(
      () => (location.hash = address),
      (error) => fill(repaired, notice("error", "That did not work", error.message)),
    );
  const finish = async () =>
    (await saving.save()) && leave("PUT", `reviews/${id}/critique`, `#/ratings/${id}`);
  const erase = () => confirm("Delete this review?") && leave("DELETE", `reviews/${id}`, "#/reviews");

  const step = (by) => cards.get(inOrder()[inOrder().indexOf(focused()) + by])?.focus();
  const move = (by) => (event) => {
    const on = focused();
    select(on ? on.end_line - (by < 0) : cursor + by, !on && event.shiftKey);
  };
  const onFocused = (action) => () => focused() && action(focused());
  const repairButton = el("button.primary", { onclick: repair }, "Send to repair");
  lines.forEach((line, at) => line.addEventListener("click", (e) => select(at, e.shiftKey)));
  draw();

  const view = el(
    "div.stack",
    el(
      "header.toolbar",
      el("h1", "Review"),
      saving.node,
      el("button", { onclick: erase }, "Delete"),
      el("button", { onclick: add }, "Add a comment"),
      el("button", { onclick: finish }, "Finish and rate"),
      repairButton,
    ),
    review.tamper && tamperNotice(review.tamper),
    review.gaps.map((gap) => notice("warning", "Incomplete", gap)),
    !comments.length && notice("plain", "No highlights", "The critic doubts nothing here."),
    el("div.card.versions.desk", el("div.listing", { role: "group", "aria-label": "Code" }, code)),
    legend(KEYS),
    repaired,
  );
  return withKeys(view, {
    j: () => step(1),
    k: () => step(-1),
    y: onFocused(act.keep),
    x: onFocused(act.remove),
    e: onFocused(act.edit),
    a: add,
    r: repair,
    f: finish,
    ArrowDown: move(1),
    ArrowUp: move(-1),
  });
}

const tamperNotice = ({ description, failure, caught }) =>
  notice(
    "refused",
    `The critic located this bug in ${caught} of 3 tries${caught < 3 ? ": it is adversarial" : ""}`,
    `${description} A test proves it: ${failure}`,
  );

function repairOf({ code, rows, results }) {
  const outcome = ({ highlight, mended, note }) =>
    el(
      "li",
      el(mended ? "b.good" : "b.bad", mended ? "Changed" : "Not changed"),
      el("span", ` line ${highlight.line}: `, prose(note)),
    );
  return el(
    "section.card.repaired",
    el("h2", "Repair", copyButton(code)),
    el("ul", results.map(outcome)),
    results.some((each) => each.mended) && listing({ rows, remarks: [], errors: [] }),
  );
}
