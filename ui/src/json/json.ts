import { isLosslessNumber, LosslessNumber, parse, stringify } from "lossless-json";

/** JSON whose numbers keep every digit that they were written with. */
export type Json =
  null | boolean | string | number | LosslessNumber | Malformed | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };

/** Text typed where JSON was expected. A form can hold it, but it can never be sent. */
export class Malformed {
  constructor(
    readonly text: string,
    readonly reason: string,
  ) {}

  toJSON(): never {
    throw new Error(this.reason);
  }
}

/** A plain number where that would be written back the same, else one that keeps its text. */
export function parseNumber(text: string): number | LosslessNumber {
  return String(Number(text)) === text ? Number(text) : new LosslessNumber(text);
}

export function parseJson(text: string): Json {
  try {
    return parse(text, null, { parseNumber }) as Json;
  } catch (error) {
    return new Malformed(text, `This is not valid JSON: ${(error as Error).message}`);
  }
}

export function toJson(value: Json): string {
  return stringify(value) ?? "null";
}

/** Indented text for an editor; malformed text comes back as it was typed. */
export function prettyJson(value: Json): string {
  return value instanceof Malformed ? value.text : (stringify(value, null, 2) ?? "null");
}

export function isObject(value: Json | undefined): value is JsonObject {
  if (typeof value !== "object" || value === null) return false;
  return !(Array.isArray(value) || isLosslessNumber(value) || value instanceof Malformed);
}

export const asObject = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
export const asList = (value: Json | undefined): Json[] => (Array.isArray(value) ? value : []);
export const asText = (value: Json | undefined) => (typeof value === "string" ? value : undefined);

export function sameJson(a: Json | undefined, b: Json | undefined): boolean {
  if (isLosslessNumber(a) && isLosslessNumber(b)) return a.value === b.value;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => sameJson(item, b[index]));
  }
  if (!isObject(a) || !isObject(b)) return a === b;
  return Object.keys({ ...a, ...b }).every((key) => sameJson(a[key], b[key]));
}

/** For an edit in which null means "remove this". */
export const jsonOrNull = (value: Json | undefined) => (value === undefined ? null : toJson(value));
