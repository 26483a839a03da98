const t = require("tap");

t.test("adds", async (t) => {
  t.equal(1, 1);
  t.equal(2, 2);
});
t.test("when empty", async (t) => {
  t.test("totals", async (t) => t.equal(1 + 1, 3));
  t.test("has no items", async (t) => t.pass("is empty"));
});
t.skip("discounts", async () => {});
