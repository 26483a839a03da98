describe("Cart", () => {
  test("adds", () => new Promise((done) => setTimeout(done, 150)));
  test("totals", () => expect(2 + 2).toBe(3));
  test("removes", () => {
    throw new TypeError("empty cart");
  });
  test.skip("merges", () => {});
  test.todo("splits");
  test.failing("rounds", () => expect(Math.round(0.4)).toBe(1));

  describe("with a coupon", () => {
    test.each(["1.50 EUR", "a b [x]"])("prices %s", (price) => expect(price).toMatch(/^\d/));
  });
});

test("stands alone (2 items)", () => {});
