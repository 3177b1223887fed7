// The answers of a language's models, side by side.

import { ask, chip, html, note, problem, ranking, termAddress } from "./common.js";

const TITLES = new Map([["general", "In general text"], ["insurance", "In insurance text"]]);

function shown(language) {
  const pair = [...TITLES.keys()].filter((name) => language.models.some((model) => model.name === name));
  return pair.length ? pair : [usualModel(language)];
}

export function usualModel({ models, default: usual }) {
  return (models.find((model) => model.name === usual) ?? models[0]).name;
}

function answers(lang, { neighbours, composed_of: parts = [] }) {
  const rows = neighbours.map(({ label, score }) => ({
    name: html("a", { href: termAddress(lang, label), lang }, label),
    figure: score.toFixed(2),
    share: score,
  }));
  const composed = `Not known as such here, so read as: ${parts.map((part) => part.label).join(" + ")}`;
  return [ranking(rows), parts.length > 0 && note(composed)];
}

function unknown(error, instead) {
  if (!error.suggestions) return problem(error);
  const offers = error.suggestions.map((term) => term.replaceAll("_", " "));
  return [
    problem({ message: `This model does not know “${error.term}”.` }),
    offers.length > 0 && html("p", {}, "Did you mean ", offers.map((term) => chip(instead(error.term, term), term))),
  ];
}

// `instead` gives the address of the same question with one term in place of another.
export function sideBySide(language, route, query, instead) {
  const side = async (model) => {
    const content = await ask(route, { lang: language.code, model, ...query }).then(
      (found) => answers(language.code, found),
      (error) => unknown(error, instead),
    );
    return html("div", { "data-model": model }, html("h3", {}, TITLES.get(model) ?? `In the model “${model}”`), content);
  };
  return Promise.all(shown(language).map(side));
}
