import { expect, test } from "vitest";

let attempts = 0;
test("rounds (2 places)", () => {});
test("converts", { retry: 1 }, () => expect(++attempts).toBe(2));
test("is slow", () => new Promise((done) => setTimeout(done, 350)));
test.skip("formats", () => {});
