// Rating the critiques of one review, without knowing who wrote which.

import { el } from "./dom.js";
import { legend, withKeys } from "./keys.js";
import { notice, prose } from "./labels.js";
import { listing } from "./listing.js";
import { saver } from "./saving.js";
import { send } from "./server.js";

const SCALES = {
  comprehensiveness: ["Comprehensive", "missed clear problems", "missed none"],
  includes_bug: ["Names the known bug", "surely not", "surely"],
  hallucination: ["Invents problems", "surely not", "surely"],
  nitpicks: ["Nitpicks", "surely not", "surely"],
  overall: ["Overall", "the worst", "the best"],
};
const POINTS = [1, 2, 3, 4, 5, 6, 7];

export function ratingsView({ id, rows, bug, critiques }) {
  const changed = new Set();
  const saving = saver(async () => {
    for (const number of [...changed]) {
      changed.delete(number);
      const rated = { number, rating: critiques[number].rating };
      await send("PUT", `reviews/${id}/ratings`, rated).catch((error) => {
        changed.add(number);
        throw error;
      });
    }
  });

  function scaleOf(number, [name, [title, least, most]]) {
    const { rating } = critiques[number];
    function choose(value) {
      rating[name] = value;
      changed.add(number);
      saving.save();
    }
    const point = (value) =>
      el(
        "label",
        el("input", {
          type: "radio",
          name: `${number}-${name}`,
          value,
          checked: rating[name] === value,
          onchange: () => choose(value),
        }),
        value,
      );
    return el(
      "div.scale",
      { role: "radiogroup", "aria-label": title, tabindex: -1 },
      el("span", title, el("small.muted", `1 ${least}, 7 ${most}`)),
      el("div.segments", POINTS.map(point)),
    );
  }

  const cardOf = ({ comments }, number) =>
    el(
      "section.card",
      el("h2", `Critique ${"ABC"[number]}`),
      comments.map(({ line, quote, comment }) =>
        el("div.critique", el("pre.text", `${line}: ${quote}`), el("p.text", prose(comment))),
      ),
      !comments.length && el("p.muted", "It finds no problem."),
      Object.entries(SCALES).map((scale) => scaleOf(number, scale)),
    );

  const view = el(
    "div.stack",
    el("header.toolbar", el("h1", "Rate the critiques"), saving.node),
    bug && notice("plain", "The known bug", bug),
    el("div.card.versions.desk", listing({ rows, remarks: [], errors: [] })),
    legend({ "1 7": "rate and move on", "j k": "move" }),
    el("div.pair", critiques.map(cardOf)),
    el("nav.toolbar", el("a.button", { href: "#/reviews" }, "Done")),
  );
  const scales = [...view.querySelectorAll(".scale")];
  const at = () => scales.findIndex((scale) => scale.contains(document.activeElement));
  const rate = (value) => () => {
    const index = Math.max(0, at());
    scales[index].querySelector(`[value="${value}"]`).click();
    (scales[index + 1] ?? scales[index]).focus();
  };
  return withKeys(view, {
    ...Object.fromEntries(POINTS.map((value) => [value, rate(value)])),
    j: () => scales[at() + 1]?.focus(),
    k: () => scales[at() - 1]?.focus(),
  });
}
