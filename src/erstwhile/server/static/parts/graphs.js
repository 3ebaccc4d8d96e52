// Drawings: a name among its neighbours, and an event between its causes and effects.

import { h, svg } from "../dom.js";
import { count, day, short } from "../format.js";
import { href } from "../route.js";

const BOX = { width: 230, height: 88, across: 24, down: 44 };
const MOST_BOXES = 40;

/** The commonest neighbours round a name. A narrow screen gets a taller ring with fewer of them. */
export function ring({ name, mentions, neighbours }) {
  const [width, height, room] = innerWidth < 640 ? [340, 380, 8] : [760, 400, 14];
  const shown = neighbours.slice(0, room);
  const [x, y] = [width / 2, height / 2 - 8];
  const dot = (cx, cy, r, amount, label) => [
    svg("circle", { cx, cy, r }),
    svg("text.count", { x: cx, y: cy + 4 }, amount),
    svg("text", { x: cx, y: cy + r + 16 }, short(label, room + 6)),
  ];
  const placed = shown.map((one, place) => {
    const angle = 2 * Math.PI * (place / shown.length - 0.25) + 0.3;
    const weight = Math.sqrt(one.count / shown[0].count);
    return { ...one, weight, x: x + Math.cos(angle) * x * 0.7, y: y + Math.sin(angle) * (y - 36) };
  });
  return svg(
    "svg.graph",
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Names mentioned in the same records" },
    placed.map((one) => svg("line", { x1: x, y1: y, x2: one.x, y2: one.y, "stroke-width": 1 + 3 * one.weight })),
    placed.map((one) =>
      svg(
        "a",
        { href: href("names", { name: one.name }), "aria-label": `${one.name}, in ${count(one.count, "record")}` },
        dot(one.x, one.y, 9 + 9 * one.weight, one.count, one.name),
      ),
    ),
    svg("g.centre", dot(x, y, 25, mentions, name)),
  );
}

/** Causes above the event and effects below it. A dashed arrow was only noticed. */
export function flow({ event, causes, depended, survives }) {
  const side = (ties, sign, note) => ties.slice(0, MOST_BOXES).map((tie) => ({ ...tie, level: sign * tie.steps, note }));
  const boxes = [
    ...side(causes, -1, "cause"),
    { record: event, level: 0, note: "this event" },
    ...side(depended, 1, "depended on it"),
    ...side(survives, 1, "had other causes"),
  ];
  const levels = [...Map.groupBy(boxes, (box) => box.level)].sort(([a], [b]) => a - b).map(([, level]) => level);
  const [pitch, drop] = [BOX.width + BOX.across, BOX.height + BOX.down];
  const width = Math.max(...levels.map((level) => level.length)) * pitch;
  levels.forEach((level, row) =>
    level.forEach((box, column) => Object.assign(box, { x: width / 2 + (column - (level.length - 1) / 2) * pitch, y: row * drop })),
  );
  const byId = new Map(boxes.map((box) => [box.record.id, box]));
  const arrows = boxes.filter((box) => byId.has(box.via)).map((box) => arrow(box, byId.get(box.via)));
  const size = { width, height: levels.length * drop - BOX.down, role: "group", "aria-label": "Causes and effects" };
  const drawing = h("div.card.causes", svg("svg", size, arrows, boxes.map(eventBox)));
  // One that is wider than the screen starts scrolled to its middle, where the event is.
  new ResizeObserver(() => (drawing.scrollLeft = (drawing.scrollWidth - drawing.clientWidth) / 2)).observe(drawing);
  return drawing;
}

function arrow(box, nearer) {
  const [from, to] = box.level < 0 ? [box, nearer] : [nearer, box];
  const [start, end] = [from.y + BOX.height, to.y - 7];
  const middle = (start + end) / 2;
  return [
    svg(`path.${box.basis}`, { d: `M${from.x} ${start}C${from.x} ${middle} ${to.x} ${middle} ${to.x} ${end}` }),
    svg("polygon", { points: `${to.x - 5},${end} ${to.x + 5},${end} ${to.x},${end + 7}` }),
  ];
}

function eventBox({ record, level, note, x, y }) {
  const link = h(
    level ? "a" : "a.event",
    { href: href("record", { id: record.id }) },
    h("small", `${day(record.at)} · ${note}`),
    short(record.text, 84),
  );
  return svg("foreignObject", { x: x - BOX.width / 2, y, width: BOX.width, height: BOX.height }, link);
}
