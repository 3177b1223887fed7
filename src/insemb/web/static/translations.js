// A term in each other language, with the sentences that show it.

import { ask, fill, html, marked, note, percent, problem, termAddress } from "./common.js";

const BASES = { text: "from the text", dictionary: "from a dictionary", vectors: "a guess from similar use" };
const BEFORE = 70, AFTER = 110;

// Where the term stands in a sentence, whatever its capitals, joints and endings.
function locate(sentence, term) {
  const words = term.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  for (const cut of words.length ? [0, 2] : []) {
    const starts = words.map((word) => `${[...word].slice(0, Math.max(word.length - cut, 4)).join("")}\\p{L}{0,${cut * 3}}`);
    const found = sentence.match(new RegExp(`(?<!\\p{L})${starts.join("[^\\p{L}\\p{N}]*")}(?!\\p{L})`, "iu"));
    if (found) {
      const start = [...sentence.slice(0, found.index)].length;
      return { start, end: start + [...found[0]].length };
    }
  }
}

// A long sentence shows the part around the term, until the reader asks for more.
function quote(sentence, term, attributes = {}) {
  const characters = [...sentence], span = locate(sentence, term);
  const from = span?.start > BEFORE + 50 ? characters.lastIndexOf(" ", span.start - BEFORE) + 1 : 0;
  const to = Math.max(characters.indexOf(" ", (span?.end ?? BEFORE) + AFTER), 0) || characters.length;
  const part = (start, end) => marked(characters.slice(start, end), span ? [{ start: span.start - start, end: span.end - start }] : []);
  const more = (from > 0 || to < characters.length) && html("button", { type: "button", lang: "en" }, "show all");
  const element = html("blockquote", attributes, from > 0 && "… ", part(from, to), to < characters.length && " …", more);
  if (more) more.addEventListener("click", () => element.replaceChildren(...part(0, characters.length)));
  return element;
}

function answer(term, [best, ...others]) {
  if (!best) return html("p", { class: "note wide" }, "No good answer.");
  const link = (each, attributes) => html("a", { href: termAddress(each.lang, each.term), lang: each.lang, ...attributes }, each.term);
  const cited = best.citation;
  return [
    html(
      "div",
      {},
      link(best, { class: "best" }),
      note(best.basis === "correction" ? "Your correction" : `${percent(best.score)} sure, ${BASES[best.basis]}`),
      others.map((each) => note("or ", link(each), ` (${percent(each.score)})`)),
    ),
    cited && html("div", {}, quote(cited.text, term), quote(cited.translation, best.term, { lang: best.lang }), note(cited.reference)),
  ];
}

// Each language is asked for by itself, and appears as soon as it is known.
export function translations(language, term, nameOf) {
  if (!language.translates_to.length) {
    return [note(`${language.name} has not been linked to another language yet. The command `, html("code", {}, "insemb align"), " does that.")];
  }
  const codes = [...language.translates_to].sort((a, b) => nameOf(a).localeCompare(nameOf(b)));
  return codes.map((to) => {
    const heading = html("h3", {}, nameOf(to));
    const row = html("div", { class: "translation", "data-lang": to }, heading);
    const found = async () => [heading, answer(term, (await ask("translate", { lang: language.code, term, to })).translations)];
    fill(row, found, (error) => [heading, html("div", { class: "wide" }, problem(error))]);
    return row;
  });
}
