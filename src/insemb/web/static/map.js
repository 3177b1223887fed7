// A term's neighbourhood as a picture, with labels that keep clear of each other.

import { svg, termAddress } from "./common.js";

const WIDTH = 540, HEIGHT = 310, LINE = 15, GAP = 12, LONGEST_LABEL = 38;
const ruler = document.createElement("canvas").getContext("2d");

function scale(values, size, margin) {
  const low = Math.min(...values), span = Math.max(...values) - low;
  return (value) => (span ? margin + ((value - low) / span) * (size - 2 * margin) : size / 2);
}

const overlap = (a, b) =>
  Math.max(0, Math.min(a.x + a.width, b.x + b.width) + (b.height === LINE ? GAP : 0) - Math.max(a.x, b.x)) *
  Math.max(0, Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y));

// The nearest free place for a label: beside its dot, else above or below it, else a line further.
function place(dot, width, taken) {
  const places = [0, -0.4, 0.4, -0.85, 0.85, -1.5, 1.5, -2.2, 2.2, -3, 3, -4, 4].flatMap((lines) =>
    [dot.x + 8, dot.x - 8 - width, dot.x - width / 2].map((x) => ({
      x: Math.min(Math.max(x, 0), WIDTH - width),
      y: Math.min(Math.max(dot.y + (lines - 0.5) * LINE, 0), HEIGHT - LINE),
      width,
      height: LINE,
    })),
  );
  const costs = places.map((box) => taken.reduce((sum, other) => sum + overlap(box, other), 0));
  return places[costs.indexOf(Math.min(...costs))];
}

export function drawMap(lang, points) {
  const across = scale(points.map((point) => point.x), WIDTH, 70);
  const down = scale(points.map((point) => point.y), HEIGHT, 12);
  const dots = points.map((point) => ({ ...point, x: across(point.x), y: down(point.y) }));
  const taken = dots.map(({ x, y }) => ({ x: x - 4, y: y - 4, width: 8, height: 8 }));
  const drawn = dots.map((dot, at) => {
    const letters = [...dot.label];
    const label = letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : dot.label;
    ruler.font = `${at ? 400 : 700} 12.5px system-ui, sans-serif`;
    const box = place(dot, ruler.measureText(label).width, taken);
    taken.push(box);
    const x2 = Math.min(Math.max(dot.x, box.x), box.x + box.width);
    const y2 = Math.min(Math.max(dot.y, box.y + 3), box.y + LINE - 3);
    return svg(
      "a",
      { href: termAddress(lang, dot.label), class: at ? "" : "centre" },
      svg("title", {}, `${dot.label} (${dot.score.toFixed(2)})`),
      svg("line", { x1: dot.x, y1: dot.y, x2, y2 }),
      svg("circle", { cx: dot.x, cy: dot.y, r: at ? 3.5 : 5.5 }),
      svg("text", { x: box.x, y: box.y + LINE - 4 }, label),
    );
  });
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-label": "Map of related terms", lang }, drawn);
}
