import assert from "node:assert";
import { before, describe, it, test } from "node:test";

describe("Cart", () => {
  it("adds #1", () => console.log("adding"));
  it("totals", () => assert.strictEqual(1 + 1, 3));
  describe("when empty", () => {
    it("has no items", () => {});
    it("checks out", () => null.pay());
  });
  it.skip("discounts", () => {});
  it("ships", { todo: "no carrier" }, () => assert.fail("later"));
});

describe("Database", () => {
  before(() => assert.fail("no connection"));
  it("connects", () => {});
});

test("money", async (t) => {
  await t.test("rounds", () => {});
  await t.test("converts", { skip: "no rates" }, () => {});
});

test("waits", { timeout: 20 }, () => new Promise((done) => setTimeout(done, 200)));
