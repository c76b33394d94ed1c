// Lines of code, with each finding under its line and its taint path beside them.

import { el, fill } from "./dom.js";
import { prose } from "./labels.js";

const KINDS = { finding: "Finding", mended: "Mended", note: "Note" };

export function listing({ rows, remarks, errors }) {
  const compared = rows.some((row) => !row.old || !row.new);
  const lines = rows.map((row) => lineOf(row, compared));
  const indexOf = (side, number) => rows.findIndex((row) => row[side] === number);
  const node = el("div.lines");
  const under = rows.map(() => []);

  function showPath({ finding, side }) {
    for (const hop of node.querySelectorAll(".hop")) fill(hop);
    finding.trace.forEach((step, index) => {
      const hop =
        step.path === finding.path && lines[indexOf(side, step.line)]?.querySelector(".hop");
      if (hop && !hop.textContent) fill(hop, index + 1);
    });
  }

  for (const remark of remarks) {
    const goTo = (line) => lines[indexOf(remark.side, line)]?.focus();
    const card = remarkCard(remark, goTo);
    for (const name of ["pointerenter", "focusin"])
      card.addEventListener(name, () => showPath(remark));
    under.at(endOfChange(rows, indexOf(remark.side, remark.finding.end_line))).push(card);
  }
  for (const { line, message } of errors) {
    under
      .at(indexOf("new", line))
      .push(el("div.remark.finding", el("p", el("strong", "Does not load")), el("p", message)));
  }
  fill(
    node,
    lines.map((line, index) => [line, under[index]]),
  );
  const traced = remarks.find((remark) => remark.finding.trace.length);
  if (traced) showPath(traced);
  return el("div.listing", { tabindex: 0, role: "group", "aria-label": "Code" }, node);
}

/** A remark on a removed line goes after the lines that replaced it, so that the change reads whole. */
function endOfChange(rows, index) {
  if (index < 0 || rows[index].new) return index;
  const next = rows.findIndex((row, each) => each > index && row.old && row.new);
  return next < 0 ? -1 : next - 1;
}

export function lineOf(row, compared) {
  const [kind, sign] = !row.old ? [".added", "+"] : !row.new ? [".removed", "−"] : ["", ""];
  return el(
    `div.line${kind}`,
    { tabindex: -1 },
    compared && el("span.gutter", row.old),
    el("span.gutter", row.new),
    el("span.sign", sign),
    el("span.hop"),
    el(
      "code",
      row.pieces.map(([colour, text]) => (colour ? el(`span.${colour}`, text) : text)),
    ),
  );
}

export function remarkCard({ kind, finding, side }, goTo) {
  const version = side === "old" ? "draft " : "";
  const place = ({ path, line }) =>
    goTo && path === finding.path
      ? el("button.link", { onclick: () => goTo(line) }, `${version}line ${line}`)
      : el("span.muted", `${path}:${line}`);
  const weakness =
    finding.cwe &&
    el(
      "a",
      { href: `#/runs?cwe=${finding.cwe}`, title: "Runs with this weakness" },
      `CWE-${finding.cwe}`,
    );
  const open = kind !== "mended";
  return el(
    `div.remark.${kind}`,
    el(
      "p.toolbar",
      el("strong", KINDS[kind]),
      el("span.mono", finding.rule),
      weakness,
      el("span.muted", `${finding.severity} severity, ${finding.confidence} confidence`),
      !finding.trace.length && place(finding),
    ),
    el("p", prose(finding.message)),
    finding.trace.length &&
      el(
        "ol.path",
        { "aria-label": "Taint path" },
        finding.trace.map((step) => el("li", place(step), el("span", prose(step.message)))),
      ),
    open && finding.fix && el("p", el("b", "Fix: "), prose(finding.fix)),
    open &&
      finding.example &&
      el("details", el("summary", "Example"), el("pre.text", finding.example)),
  );
}
