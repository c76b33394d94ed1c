// Shows the view that the address names, such as #/runs?filters or #/reviews/ID.

import { el, fill } from "./dom.js";
import { isPlainKey } from "./keys.js";
import { notice } from "./labels.js";
import { ratingsView } from "./ratings.js";
import { reviewView } from "./review.js";
import { reviewsView } from "./reviews.js";
import { runView } from "./run.js";
import { runsView } from "./runs.js";
import { get } from "./server.js";
import { trendsView } from "./trends.js";
import { trialView } from "./trial.js";

const main = document.querySelector("main");
let settings;
// Made once, so that a run goes on while another view is open.
let trial;
let visits = 0;

async function viewOf(section, id, parameters) {
  settings ??= await get("settings");
  fill(document.querySelector("#model"), settings.model);
  if (section === "trends") return trendsView(settings, parameters);
  const review = `reviews/${encodeURIComponent(id)}`;
  if (section === "ratings") return ratingsView(await get(`${review}/ratings`));
  if (section === "reviews")
    return id ? reviewView(await get(review)) : reviewsView(settings, parameters);
  if (section !== "runs") return (trial ??= trialView(settings));
  if (!id) return runsView(settings, parameters);
  return runView(await get(`runs/${encodeURIComponent(id)}`));
}

function failure(error) {
  const retry = el("button", { onclick: show }, "Try again");
  return el("div.stack", notice("error", "This cannot be shown", error.message), el("p", retry));
}

async function show() {
  const visit = ++visits;
  const [, section = "", id, query] =
    location.hash.match(/^#\/(runs|trends|reviews|ratings)\/?([^?]*)\??(.*)/) ?? [];
  for (const link of document.querySelectorAll(".masthead a")) {
    link.ariaCurrent = link.hash === `#/${section.replace("ratings", "reviews")}` ? "page" : null;
  }
  const tab = document.querySelector("[aria-current]").text;
  document.title = `${id ? `${tab.slice(0, -1)} ${id.slice(0, 8)}` : tab} · Mendgate`;
  main.ariaBusy = "true";
  const view = await viewOf(section, id, Object.fromEntries(new URLSearchParams(query))).catch(
    failure,
  );
  if (visit !== visits) return;
  main.ariaBusy = null;
  fill(main, view);
  view.dispatchEvent(new Event("shown"));
  scrollTo(0, 0);
  (main.querySelector("#prompt") ?? main).focus({ preventScroll: true });
}

function onKey(event) {
  if (!isPlainKey(event)) return;
  const search = main.querySelector("[type=search]");
  if (event.key === "/" && search) {
    event.preventDefault();
    search.focus();
  }
  const step = { j: 1, k: -1 }[event.key];
  const rows = [...main.querySelectorAll("a.run-row")];
  if (step) rows[rows.indexOf(document.activeElement) + step]?.focus();
}

addEventListener("hashchange", show);
addEventListener("keydown", onKey);
show();
