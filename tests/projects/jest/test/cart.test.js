const trace = require("../trail");

describe("Cart", () => {
  test("adds", () => trace("adds"));
  test("adds more", () => trace("adds more"));
  test("prices (a|b* [c] \\d ${e} 'é'", () => trace("prices"));
});
