// A text box that offers terms while someone types.

import { ask, html } from "./common.js";

export function completing(input, currentLang, chosen = () => {}) {
  const list = html("ul", { id: `${input.id}-options`, role: "listbox", hidden: "" });
  const frame = html("div", { class: "completing" });
  input.replaceWith(frame);
  frame.append(input, list);
  const attributes = { role: "combobox", autocomplete: "off", spellcheck: false, "aria-autocomplete": "list" };
  for (const [name, value] of Object.entries({ ...attributes, "aria-controls": list.id })) input.setAttribute(name, value);
  let active = -1;
  let asked = 0;

  function activate(at) {
    active = at;
    [...list.children].forEach((item, place) => item.setAttribute("aria-selected", place === at));
    input.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
  }

  function offer(terms) {
    asked++; // Answers that are still on their way come too late.
    list.replaceChildren(...terms.map(({ label }, at) => html("li", { role: "option", id: `${list.id}-${at}` }, label)));
    list.hidden = !terms.length;
    input.setAttribute("aria-expanded", terms.length > 0);
    activate(-1);
  }

  function choose(item) {
    input.value = item.textContent;
    offer([]);
    chosen();
  }

  input.addEventListener("input", async () => {
    const turn = ++asked;
    activate(-1);
    const terms = input.value.trim() ? await ask("complete", { lang: currentLang(), text: input.value }).catch(() => []) : [];
    if (turn === asked) offer(terms);
  });
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && !list.hidden) {
      event.preventDefault();
      const places = list.children.length + 1; // The box itself is one of them.
      activate(((active + 1 + step + places) % places) - 1);
    } else if (event.key === "Enter" && active >= 0) {
      event.preventDefault();
      choose(list.children[active]);
    } else if (event.key === "Enter" || event.key === "Escape") {
      offer([]);
    }
  });
  input.addEventListener("blur", () => offer([]));
  list.addEventListener("mousedown", (event) => event.preventDefault()); // The box keeps the focus.
  list.addEventListener("click", (event) => event.target.matches("li") && choose(event.target));
  offer([]);
}
