// Asking the API, and building elements. Strings only ever become text nodes.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
export const byId = (id) => document.getElementById(id);
export const note = (...children) => html("p", { class: "note" }, children);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const address = (place) => `#${new URLSearchParams(place)}`;
export const termAddress = (lang, term) => address({ view: "terms", lang, term });
export const chip = (href, label) => html("a", { class: "chip", href }, label);

export async function ask(route, query = {}, body = undefined) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${route}?${new URLSearchParams(query)}`, post).catch(() => {
    throw new Error("The explorer has stopped. Start insemb serve again, and reload this page.");
  });
  if (response.ok) return response.json();
  const fault = await response.json().catch(() => ({ error: `The explorer could not answer (${response.status}).` }));
  throw Object.assign(new Error(fault.error), fault);
}

export const problem = (error) => html("p", { class: "problem" }, error.message);

// Show what `make` gives, unless something newer was asked for in the meantime.
const latest = new WeakMap();
export async function fill(element, make, explain = problem) {
  latest.set(element, make);
  element.setAttribute("aria-busy", true);
  const content = await make().catch(explain);
  if (latest.get(element) !== make) return;
  element.replaceChildren();
  filled(element, { "aria-busy": false }, [content]);
}

// A list with a bar behind each row. A row has a `name`, a `figure` and a `share` of the bar.
export function ranking(rows, attributes = {}) {
  const item = ({ name, figure, share }) =>
    html("li", { "--share": percent(Math.max(share, 0)) }, name, html("span", { class: "figure" }, figure));
  return html("ol", { class: "ranking", ...attributes }, rows.map(item));
}

// The characters, with a <mark> around each span. Like Python's, the offsets count code points.
export function marked(characters, spans) {
  const parts = [];
  let at = 0;
  for (const { start, end, attributes = {} } of [...spans].sort((a, b) => a.start - b.start)) {
    if (end <= at) continue;
    const from = Math.max(start, at);
    parts.push(characters.slice(at, from).join(""), html("mark", attributes, characters.slice(from, end).join("")));
    at = end;
  }
  return [...parts, characters.slice(at).join("")];
}
