// Square-cornered wires that leave and enter a card on whichever side suits, and go around others.
import type { XYPosition as Point, Rect } from "@xyflow/react";
import { around, bottom, corners, Grid, meet, right } from "./geometry";

export type Link = { id: string; source: string; target: string; labelled: boolean };
export type Route = Point[];

const STUB = 16;
const CLEARANCE = 8;
const CORNER = 9;
/** A wire across more cards or tracks than this heeds only some, so big graphs open quickly. */
const MOST_HEEDED = 60;
const COST = { bend: 36, sharedTrunk: 90, crossing: 250, overlap: 600, throughCard: 5000 };

const SIDES: Point[] = [
  { x: 1, y: 0 },
  { x: 0, y: 1 },
  { x: -1, y: 0 },
  { x: 0, y: -1 },
];

const distance = (a: Point, b: Point) => Math.abs(a.x - b.x) + Math.abs(a.y - b.y);

export function segments(route: Route): [Point, Point][] {
  return route.slice(1).map((to, index) => [route[index] as Point, to]);
}

function port(card: Rect, side: Point, out: number): Point {
  return {
    x: card.x + card.width / 2 + side.x * (card.width / 2 + out),
    y: card.y + card.height / 2 + side.y * (card.height / 2 + out),
  };
}

/** Drops the points at which a route does not turn. */
function simplify(points: Point[]): Route {
  const route: Route = [];
  for (const point of points) {
    const [a, b] = [route.at(-2), route.at(-1)];
    if (a && b && ((a.x === b.x && b.x === point.x) || (a.y === b.y && b.y === point.y)))
      route.pop();
    route.push(point);
  }
  return route;
}

/** The straight wire between cards that face each other, even a little out of line. */
function straight(from: Rect, to: Rect): Route | undefined {
  const [left, far] = [Math.max(from.x, to.x), Math.min(right(from), right(to))];
  const [top, low] = [Math.max(from.y, to.y), Math.min(bottom(from), bottom(to))];
  const ends = (a: number, b: number, forward: boolean) => (forward ? [a, b] : [b, a]);
  if (low - top >= 2 * CORNER && far < left) {
    return ends(far, left, from.x < to.x).map((x) => ({ x, y: (top + low) / 2 }));
  }
  if (far - left >= 2 * CORNER && low < top) {
    return ends(low, top, from.y < to.y).map((y) => ({ x: (left + far) / 2, y }));
  }
  return undefined;
}

function* candidates(from: Rect, to: Rect, cards: Rect[]): Generator<Route> {
  const outside = around(cards.flatMap(corners), STUB);
  for (const exit of SIDES) {
    for (const entry of SIDES) {
      if (from === to && exit === entry) continue;
      const [a, b] = [port(from, exit, STUB), port(to, entry, STUB)];
      const through = (...middle: Point[]) =>
        simplify([port(from, exit, 0), a, ...middle, b, port(to, entry, 0)]);
      for (const x of [(a.x + b.x) / 2, a.x, b.x, outside.x, right(outside)]) {
        yield through({ x, y: a.y }, { x, y: b.y });
      }
      for (const y of [(a.y + b.y) / 2, a.y, b.y, outside.y, bottom(outside)]) {
        yield through({ x: a.x, y }, { x: b.x, y });
      }
    }
  }
}

/** A stretch of wire already drawn, and what it costs to run along it. */
type Track = { line: Rect; lane: Rect; cost: number };

export function route(
  from: Rect,
  to: Rect,
  cards: Rect[] = [from, to],
  tracks: Track[] = [],
): Route {
  // Wires touch the two cards they join, and keep clear of the rest.
  const obstacles = cards.map((card) =>
    card === from || card === to ? card : around(corners(card), CLEARANCE),
  );
  const direct = straight(from, to);
  let best = { cost: Number.POSITIVE_INFINITY, route: [] as Route };
  function consider(candidate: Route) {
    const parts = segments(candidate);
    let cost = parts.reduce((sum, [a, b]) => sum + distance(a, b) + COST.bend, 0);
    const plain = cost;
    for (const part of parts) {
      if (cost >= best.cost) return false;
      const area = around(part, 0);
      const flat = area.height === 0;
      for (const card of obstacles) if (meet(area, card)) cost += COST.throughCard;
      if (cost >= best.cost) return false;
      for (const track of tracks) {
        const parallel = flat === (track.line.height === 0);
        if (meet(area, parallel ? track.lane : track.line)) {
          cost += parallel ? track.cost : COST.crossing;
        }
      }
    }
    if (cost < best.cost) best = { cost, route: candidate };
    return cost === plain;
  }
  // Nothing beats a straight wire that meets nothing, and most wires are such.
  if (direct && consider(direct)) return direct;
  for (const candidate of candidates(from, to, cards)) consider(candidate);
  return best.route;
}

/** Routes every link. Short ones choose first, so neighbours get the straight wires. */
export function routeAll(cards: Map<string, Rect>, links: Link[]): Map<string, Route> {
  const everyCard = new Grid<Rect>();
  for (const card of cards.values()) everyCard.add(card, card);
  const placed = links.flatMap((link) => {
    const [from, to] = [cards.get(link.source), cards.get(link.target)];
    return from && to ? [{ link, from, to }] : [];
  });
  placed.sort((a, b) => distance(a.from, a.to) - distance(b.from, b.to));

  const routes = new Map<string, Route>();
  const drawn = new Grid<{ link: Link; line: Rect; lane: Rect }>();
  for (const { link, from, to } of placed) {
    const region = around([...corners(from), ...corners(to)], 2 * STUB);
    const tracks = drawn
      .within(region)
      .slice(-MOST_HEEDED)
      .map(({ line, lane, link: other }) => ({ line, lane, cost: sharingCost(link, other) }));
    const nearby = everyCard.within(region);
    const fromEnds = (card: Rect) => Math.min(distance(card, from), distance(card, to));
    if (nearby.length > MOST_HEEDED) nearby.sort((a, b) => fromEnds(a) - fromEnds(b));
    const found = route(from, to, nearby.slice(0, MOST_HEEDED), tracks);
    routes.set(link.id, found);
    for (const part of segments(found)) {
      const lane = around(part, 3);
      drawn.add(lane, { link, line: around(part, 0), lane });
    }
  }
  return routes;
}

/** Wires may merge into one target or fan out of one source; any other overlap would mislead. */
function sharingCost(a: Link, b: Link): number {
  if ((a.source === b.source) === (a.target === b.target)) return COST.overlap;
  return a.labelled || b.labelled ? COST.sharedTrunk : 0;
}

export function svgPath(points: Route): string {
  const toward = (from: Point, to: Point) => {
    const share = Math.min(0.5, CORNER / (distance(from, to) || 1));
    return `${from.x + (to.x - from.x) * share} ${from.y + (to.y - from.y) * share}`;
  };
  return points
    .map((point, index) => {
      const [before, after] = [points[index - 1], points[index + 1]];
      const here = `${point.x} ${point.y}`;
      if (!before) return `M${here}`;
      return after ? `L${toward(point, before)}Q${here} ${toward(point, after)}` : `L${here}`;
    })
    .join("");
}

/** A label centred on a bend this near to a card would slide under it. */
const TIGHT_BEND = 120;

/** Which way an upright stretch faces, if it is the outside of a tight U or L: 1 for right, -1 for left. */
function outwards(x: number, before?: Point, after?: Point): number {
  const [a, b] = [x - (before?.x ?? x), x - (after?.x ?? x)];
  const isTight = [a, b].some((arm) => arm !== 0 && Math.abs(arm) < TIGHT_BEND);
  return isTight && a * b >= 0 ? Math.sign(a + b) : 0;
}

type LabelPlace = Point & { width: number; flat: boolean; side: number };

/** Where a wire's label goes: on the stretch with the most room, and no wider than that room. */
export function labelPlace(points: Route): LabelPlace {
  const places = segments(points).map(([a, b], index) => {
    const length = distance(a, b);
    const flat = a.y === b.y;
    return {
      x: (a.x + b.x) / 2,
      y: (a.y + b.y) / 2,
      width: flat ? Math.min(220, Math.max(44, length - 22)) : 240,
      flat,
      side: flat ? 0 : outwards(a.x, points[index - 1], points[index + 2]),
      room: flat ? length / 3 : length,
    };
  });
  return (
    places.sort((a, b) => b.room - a.room)[0] ?? { x: 0, y: 0, width: 0, flat: false, side: 0 }
  );
}
