// The address says what is shown, so that the back button and bookmarks work.

import { address, ask, byId, chip, fill, html, note, problem, termAddress } from "./common.js";
import { completing } from "./completion.js";
import { drawMap } from "./map.js";
import { sideBySide, usualModel } from "./neighbours.js";
import { showSeverity } from "./severity.js";
import { translations } from "./translations.js";

const VIEWS = { terms: showTerm, analogies: showAnalogy, severity: () => showSeverity(stored.severity) };
const ANALOGY = ["a", "b", "c"];
const SECONDS_BETWEEN_LOOKS = 5;
let stored = null;

const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const find = (code) => stored.languages.find((each) => each.code === code);
const nameOf = (code) => find(code)?.name ?? code;
const lang = () => byId("lang").value;

function go(to) {
  if (location.hash === address(to)) show();
  else location.hash = address(to);
}

function showTerm(language, { term = "" }) {
  const query = { lang: language.code, model: usualModel(language) };
  const asked = term.trim() !== "";
  byId("term").value = term;
  byId("results").hidden = !asked;
  byId("start").hidden = asked;
  if (!asked) {
    byId("term").focus();
    const link = ({ label }) => chip(termAddress(language.code, label), label);
    return fill(byId("examples"), async () => ["Or try ", (await ask("complete", query)).map(link)]);
  }
  const instead = (_, other) => termAddress(language.code, other);
  fill(byId("neighbours"), () => sideBySide(language, "similar", { term }, instead));
  fill(
    byId("map"),
    async () => drawMap(language.code, (await ask("map", { ...query, term, n: 20 })).points),
    (error) => (error.suggestions ? note("An unknown term has no place on the map.") : problem(error)),
  );
  byId("translations").replaceChildren(...translations(language, term, nameOf));
}

function showAnalogy(language, asked) {
  const terms = Object.fromEntries(ANALOGY.map((key) => [key, asked[key] ?? ""]));
  for (const key of ANALOGY) byId(key).value = terms[key];
  byId("answers").hidden = !ANALOGY.every((key) => terms[key].trim());
  const instead = (wrong, other) => address({ ...asked, [ANALOGY.find((key) => terms[key] === wrong)]: other });
  if (!byId("answers").hidden) fill(byId("answers"), () => sideBySide(language, "analogy", terms, instead));
}

function show() {
  if (!stored) return;
  const asked = place();
  const view = Object.hasOwn(VIEWS, asked.view) ? asked.view : "terms";
  const preferred = navigator.languages.map((tag) => tag.slice(0, 2));
  const language = [asked.lang, lang(), ...preferred, "en"].map(find).find(Boolean) ?? stored.languages[0];
  const languages = [...stored.languages].sort((a, b) => a.name.localeCompare(b.name));
  byId("lang").replaceChildren(...languages.map(({ code, name }) => html("option", { value: code }, name)));
  byId("lang").value = language?.code;
  byId("language").hidden = !language || view === "severity";
  byId("empty").hidden = Boolean(language) || view === "severity";
  for (const name of Object.keys(VIEWS)) {
    byId(name).hidden = name !== view || !byId("empty").hidden;
    byId(`to-${name}`).setAttribute("aria-current", name === view);
  }
  byId(`to-${view}`).href = address({ view, ...asked }); // Each tab leads back to what it last showed.
  document.title = view === "terms" && asked.term ? `${asked.term} – insemb` : "insemb";
  if (byId("empty").hidden) VIEWS[view](language, asked);
}

// Models may come, go or be replaced while the page is open. Nobody's typing is interrupted for that.
async function look() {
  try {
    const now = await ask("models");
    byId("trouble").replaceChildren();
    const changed = JSON.stringify(now) !== JSON.stringify(stored);
    stored = now;
    if (changed) {
      const typing = document.activeElement, typed = typing.value;
      show();
      if (typing.matches("input")) typing.value = typed;
    }
  } catch (error) {
    byId("trouble").replaceChildren(problem(error));
  }
}

function onSubmit(form, to) {
  byId(form).addEventListener("submit", (event) => {
    event.preventDefault();
    go(to());
  });
}

completing(byId("term"), lang, () => byId("search").requestSubmit());
for (const key of ANALOGY) completing(byId(key), lang);
onSubmit("search", () => ({ view: "terms", lang: lang(), term: byId("term").value }));
onSubmit("analogy", () => ({ view: "analogies", lang: lang(), ...Object.fromEntries(ANALOGY.map((key) => [key, byId(key).value])) }));
byId("lang").addEventListener("change", () => go({ ...place(), lang: lang() }));
addEventListener("hashchange", () => {
  show();
  scrollTo(0, 0);
});
setInterval(() => document.hidden || look(), 1000 * SECONDS_BETWEEN_LOOKS);
look();
