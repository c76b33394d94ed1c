// One run: its code, with the evidence beside it.

import { el, fill } from "./dom.js";
import { badge, copyButton, count, duration, moment, notice, prose } from "./labels.js";
import { listing, remarkCard } from "./listing.js";

const LONG_PROMPT = 140;

export function runView({ run, panels, elsewhere }, { live = false } = {}) {
  const { answer } = run;
  const tests = el("section.card.tests");
  const body = el(
    "div.stack.evidence",
    answer.status === "refused" && refusal(answer),
    answer.not_checked.map((gap) => notice("warning", `Not checked: ${gap.path}`, gap.reason)),
    panels.length && versions(panels, (panel) => fill(tests, testResults(panel))),
    elsewhere.length &&
      section(
        "Elsewhere in the reply",
        elsewhere.map((remark) => remarkCard(remark)),
      ),
    answer.critiques.length && section("Critiques", answer.critiques.map(critique)),
    answer.status !== "refused" &&
      answer.reply &&
      wholeText("Whole reply", answer.reply, !panels.length),
  );
  const side = el(
    "aside.stack",
    panels.length && tests,
    answer.model_tests.total && modelTests(answer.model_tests),
    answer.verdict && gate(answer.verdict),
    cost(run),
  );
  return el("article.stack", heading(run, live), el("div.columns", body, side));
}

function heading(run, live) {
  const prompt = run.prompt.trim() || "(no prompt)";
  const title = prompt.split("\n")[0].slice(0, LONG_PROMPT);
  const link =
    run.id &&
    el("a.mono", { href: `#/runs/${run.id}`, title: "Link to this run" }, run.id.slice(0, 8));
  const facts = el(
    "span.facts.muted",
    moment(run.created),
    el("span", run.source),
    el("span", run.model),
    link,
  );
  const outcome = el(
    "p.toolbar.outcome",
    badge(run.answer.status),
    el("span", summary(run.answer)),
    facts,
  );
  if (live) return outcome;
  const shortened = title !== prompt;
  return [
    el("header", el("h1", title, shortened && "…"), outcome),
    shortened && wholeText("Whole prompt", run.prompt),
  ];
}

function summary({ status, findings, mended, tests }) {
  return [
    mended.length && `${count(mended.length, "finding")} mended`,
    findings.length && `${count(findings.length, "finding")} open`,
    status === "clean" && !mended.length && "No findings",
    tests.total && `${tests.passed} of ${count(tests.total, "test")} passed`,
  ]
    .filter(Boolean)
    .join(", ");
}

const section = (title, ...content) => el("section.card", el("h2", title), content);

const wholeText = (title, text, open = false) =>
  el("details.card", { open }, el("summary", title), el("pre.text", { tabindex: 0 }, text));

const refusal = ({ reply, verdict }) =>
  el(
    "div.card.empty",
    el("h2", "The gate refused this request"),
    el("p", reply || verdict?.reason),
    el("p", "No draft is shown or kept."),
  );

const critique = ({ critic, round, text }) =>
  el(
    "div.critique",
    el("p", el("strong", critic), el("span.muted", ` round ${round}`)),
    el("p.text", prose(text)),
  );

function versions(panels, onSelect) {
  const shown = el("div", { role: "tabpanel" });
  const tabs = panels.map((panel, index) =>
    el(
      "button",
      { role: "tab", onclick: () => select(index), onkeydown: (event) => move(event, index) },
      panel.label,
      tabNote(panel),
    ),
  );

  function select(index) {
    const panel = panels[index];
    tabs.forEach((tab, each) => {
      tab.ariaSelected = String(each === index);
      tab.tabIndex = each === index ? 0 : -1;
    });
    shown.ariaLabel = panel.label;
    fill(
      shown,
      el(
        "p.caption",
        el(panel.rejected ? "span.bad" : "span.muted", prose(panel.caption)),
        copyButton(panel.code),
      ),
      listing(panel),
    );
    onSelect(panel);
  }

  function move(event, index) {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (!step) return;
    const next = (index + step + tabs.length) % tabs.length;
    select(next);
    tabs[next].focus();
  }

  select(0);
  return el(
    "section.card.versions",
    el("div", { role: "tablist", "aria-label": "Versions" }, tabs),
    shown,
  );
}

function tabNote({ rejected, remarks }) {
  const open = remarks.filter((remark) => remark.kind === "finding").length;
  if (rejected) return el("span.muted", " rejected");
  return open && el("span.badge.findings", { title: count(open, "finding") }, open);
}

const modelTests = (tests) =>
  el(
    "section.card.tests",
    testResults({ tests }),
    el("p.muted", "A model wrote these, so they may be wrong. They never decide the status."),
  );

const TEST_TITLES = { user: "Tests", request: "The request's examples", model: "Model's tests" };

function testResults({ tests }) {
  if (!tests?.backend)
    return [el("h2", "Tests"), el("p.muted", `Not run. ${tests?.not_run ?? ""}`)];
  const score =
    tests.total &&
    el(
      tests.passed === tests.total ? "span.good" : "span.bad",
      `${tests.passed} of ${tests.total}`,
    );
  const outcomes = tests.outcomes
    .toSorted((one, other) => one.passed - other.passed)
    .map(({ name, passed, detail }) =>
      el(
        "li",
        el(
          passed ? "span.good" : "span.bad",
          { role: "img", "aria-label": passed ? "passed" : "failed" },
          passed ? "✓" : "✕",
        ),
        el("div", el("span.mono", name), detail && el("pre.text.muted", detail)),
      ),
    );
  return [
    el("h2", TEST_TITLES[tests.author], score),
    tests.error && el("pre.text.bad", tests.error),
    tests.total
      ? el("ul.outcomes", outcomes)
      : el("p", "No tests were given.", !tests.error && " The code imports."),
    tests.output && el("details", el("summary", "Output"), el("pre.text", tests.output)),
    el("p.muted", `Sandbox: ${tests.backend}`),
  ];
}

const figures = (named) =>
  el(
    "dl",
    Object.entries(named).map(([name, value]) => [
      el("dt", name),
      el("dd", value.toLocaleString()),
    ]),
  );

const gate = ({ verdict, score, reason, judge }) =>
  section(
    "Gate",
    figures({ Verdict: verdict, Score: score.toFixed(2), Judge: judge || "none" }),
    reason && el("p.muted", reason),
  );

const cost = ({ seconds, answer: { usage, rounds } }) =>
  section(
    "Cost",
    figures({
      Time: duration(seconds),
      "Model calls": usage.calls,
      "Repair rounds": rounds,
      "Tokens in": usage.prompt_tokens,
      "Tokens out": usage.completion_tokens,
    }),
  );
