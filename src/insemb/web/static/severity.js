// A pasted report, its predicted severity, and the words that tell.

import { ask, byId, fill, html, marked, note, percent, problem, ranking } from "./common.js";

const LISTED = 7; // In each direction.
const FAINTEST = 0.05; // Of the strongest word's effect. Fainter ones are not marked.
const ASSUMED = "Typical values stand in for those, so the estimate is less sure than it says.";
const number = new Intl.NumberFormat("en-GB", { maximumSignificantDigits: 3 });
const change = new Intl.NumberFormat("en-GB", { style: "percent", signDisplay: "always", maximumSignificantDigits: 2 });
const classes = new Intl.NumberFormat("en-GB", { signDisplay: "always", maximumSignificantDigits: 2 });
const direction = ({ effect }) => (effect > 0 ? "raises" : "lowers");

function headline({ target, subject, prediction, lower, upper, statistic, label, level }) {
  const range = `between ${number.format(lower)} and ${number.format(upper)}`;
  const [title, value, meaning] = {
    median: [`Estimate of ${subject}`, number.format(prediction), `The median; ${percent(level)} of such cases are expected ${range}.`],
    "likeliest class": [`Likeliest class of ${subject}`, label, lower < upper && (upper - lower > 1 ? "Several other classes are possible too." : "A neighbouring class is possible too.")],
    "risk score": [`Risk score for ${target}`, number.format(prediction), "A higher score means more loss for the premium."],
  }[statistic];
  return [html("h2", {}, title), html("p", { class: "amount" }, value), html("p", {}, meaning)];
}

function estimate(text, found) {
  const words = [...found.words].sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect));
  const share = ({ effect }) => Math.abs(effect / words[0].effect);
  const size = ({ effect }) => (found.logarithmic ? change.format(Math.expm1(effect)) : classes.format(effect));
  const telling = (kind) => words.filter((word) => direction(word) === kind && share(word) >= FAINTEST).slice(0, LISTED);
  const spans = ["raises", "lowers"].flatMap(telling).flatMap((word) => {
    const attributes = { class: direction(word), title: size(word), "--strength": 0.1 + 0.5 * share(word) };
    return word.spans.map(([start, end]) => ({ start, end, attributes }));
  });
  const list = (kind, title) => {
    const rows = telling(kind).map((word) => ({ name: word.term, figure: size(word), share: share(word) }));
    const heading = html("h3", {}, html("mark", { class: kind }, title));
    return html("div", {}, heading, rows.length ? ranking(rows, { class: `ranking ${kind}` }) : note("None"));
  };
  return [
    headline(found),
    found.unfamiliar && problem({ message: `Take care: this is unlike what the model learned from (${found.unfamiliar}).` }),
    html("p", { class: "marked" }, marked([...text], spans)),
    html("div", { class: "sides" }, list("raises", "Words that raise it"), list("lowers", "Words that lower it")),
    note(`Each figure compares the report with the same report without that word${found.logarithmic ? "" : ", in classes"}.`),
    found.assumed.length > 0 && note(`The model also uses ${found.assumed.join(", ")}. ${ASSUMED}`),
  ];
}

byId("report").addEventListener("submit", (event) => {
  event.preventDefault();
  const text = byId("text").value.toWellFormed?.() ?? byId("text").value;
  byId("estimate").hidden = false;
  fill(byId("estimate"), async () => estimate(text, await ask("severity", {}, { text, model: byId("severity-model").value })));
});
byId("severity-model").addEventListener("change", () => byId("estimate").hidden || byId("report").requestSubmit());

export function showSeverity(models) {
  const choice = byId("severity-model"), chosen = choice.value;
  choice.replaceChildren(...models.map(({ name }) => new Option(name, name, false, name === chosen)));
  byId("no-severity").hidden = models.length > 0;
  byId("assess").hidden = !models.length;
}
