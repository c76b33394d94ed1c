// Words, numbers and small notices that every view shares.

import { el, fill } from "./dom.js";

export const STATUSES = {
  clean: "Clean",
  findings: "Findings",
  not_checked: "Not checked",
  refused: "Refused",
};

export const badge = (status) => el(`span.badge.${status}`, STATUSES[status]);

export const count = (number, noun) =>
  `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

export const duration = (seconds) =>
  seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`;

export function moment(created) {
  const date = new Date(created);
  const short = {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
  };
  const attributes = { datetime: created, title: date.toLocaleString() };
  return el("time", attributes, date.toLocaleString(undefined, short));
}

/** A message, with what it puts in backticks set as code. */
export const prose = (text) =>
  text.split(/(?<!`)`([^`\n]+)`(?!`)/).map((part, index) => (index % 2 ? el("code", part) : part));

export const notice = (kind, title, text) =>
  el(
    `div.notice.${kind}`,
    { role: kind === "error" ? "alert" : "status" },
    el("strong", title),
    el("p", prose(text)),
  );

export const emptyState = (title, text, action) =>
  el("div.card.empty", el("h2", title), el("p", prose(text)), action);

export const storeNotice = (settings) =>
  !settings.storing &&
  notice(
    "warning",
    "The store is off",
    "New runs are not kept. To keep them, remove `enabled = false` from `[store]` in mendgate.toml, " +
      "or unset `MENDGATE_STORE_ENABLED`.",
  );

export function copyButton(code) {
  const copy = () =>
    navigator.clipboard.writeText(code).then(
      () => fill(button, "Copied"),
      () => fill(button, "Not copied"),
    );
  const button = el("button.small", { onclick: copy }, "Copy code");
  // Browsers offer the clipboard only on loopback or HTTPS.
  return navigator.clipboard && button;
}
