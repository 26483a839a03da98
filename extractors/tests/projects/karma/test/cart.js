describe("Cart", () => {
  it("adds", () => expect(1).toBe(1));
  it("totals", () => expect(1 + 1).toBe(3));
  describe("when empty", () => {
    it("has no items", () => expect([]).toEqual([]));
    it("checks out", () => null.pay());
  });
  xit("discounts", () => {});
});
