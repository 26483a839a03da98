import { describe, expect, test } from "vitest";

describe("Cart", () => {
  test("adds", () => console.log("adding"));
  test("totals", () => expect(1 + 1).toBe(3));
  describe("when empty", () => {
    test("has no items", () => {});
    test("checks out", () => null.pay());
    test("refunds", () => null.pay());
  });
  test.skip("discounts", () => {});
  test.todo("ships");
});

test("waits", () => new Promise(() => {}), 20);
