import { expect, test } from "vitest";
import { parseJson, prettyJson, sameJson, toJson } from "./json";

test.each([
  "[18446744073709551615,-9007199254740993,1.0,1e3,0.1,-0]",
  '{"__proto__":{"a":1},"isLosslessNumber":true,"toJSON":"text"}',
])("%s comes back as it was written", (text) => {
  expect(toJson(parseJson(prettyJson(parseJson(text))))).toBe(text);
});

test("malformed text is kept for editing but cannot be sent, however deep it lies", () => {
  const typed = parseJson('{"a": ');
  expect(prettyJson(typed)).toBe('{"a": ');
  expect(() => toJson({ outer: [typed] })).toThrow("not valid JSON");
});

test("values are compared by every digit, in any key order", () => {
  const same = (a: string, b: string) => sameJson(parseJson(a), parseJson(b));
  expect(same('{"a":1,"b":[9007199254740993]}', '{"b":[9007199254740993],"a":1}')).toBe(true);
  expect(same("9007199254740993", "9007199254740995")).toBe(false);
});
