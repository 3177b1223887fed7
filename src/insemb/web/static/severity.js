// A pasted report, its predicted severity, and the words that tell.

import { ask, byId, fill, html, marked, note, ranking } from "./common.js";

const LISTED = 6;
const number = new Intl.NumberFormat("en-GB", { maximumSignificantDigits: 3 });
const direction = (effect) => (effect > 0 ? "raises" : "lowers");

function estimate(text, found) {
  const strongest = Math.max(...found.words.map(({ effect }) => Math.abs(effect)));
  const spans = found.words.flatMap(({ effect, spans }) => {
    const attributes = {
      class: direction(effect),
      title: `${effect > 0 ? "Raises" : "Lowers"} the estimate`,
      "--strength": 0.1 + (0.5 * Math.abs(effect)) / strongest,
    };
    return spans.map(([start, end]) => ({ start, end, attributes }));
  });
  const list = (kind, title) => {
    const words = found.words.filter(({ effect }) => direction(effect) === kind).slice(0, LISTED);
    const rows = words.map(({ term, effect }) => ({ name: term.replaceAll("_", " "), share: Math.abs(effect) / strongest }));
    return html("div", {}, html("h3", {}, html("mark", { class: kind }, title)), rows.length ? ranking(rows, { class: `ranking ${kind}` }) : note("None"));
  };
  return [
    html("h2", {}, `Estimate of ${found.target}`),
    html("p", { class: "amount" }, number.format(found.prediction)),
    note(`Nine in ten such cases are expected to lie between ${number.format(found.lower)} and ${number.format(found.upper)}.`),
    html("p", { class: "marked" }, marked([...text], spans)),
    html("div", { class: "sides" }, list("raises", "Words that raise it"), list("lowers", "Words that lower it")),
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
