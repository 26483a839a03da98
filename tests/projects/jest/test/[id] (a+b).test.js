test("Cart adds", () => {
  require("../trail")("fails");
  throw new Error("no");
});
