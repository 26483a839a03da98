test("gone", () => require("../trail")("gone"));
