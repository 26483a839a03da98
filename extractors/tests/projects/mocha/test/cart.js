const assert = require("node:assert");

describe("Cart", () => {
  it("adds", (done) => void setTimeout(done, 150));
  it("totals", () => assert.strictEqual(2 + 2, 3));
  it("removes", () => {
    throw new TypeError("empty cart");
  });
  it.skip("merges", () => {});

  describe("with a coupon", () => {
    for (const price of ["1.50 EUR", "a b [x]"]) {
      it(`prices ${price}`, () => assert.match(price, /^\d/));
    }
  });
});

it("stands alone (2 items)", () => {});
