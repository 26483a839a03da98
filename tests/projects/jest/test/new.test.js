test("new", () => require("../trail")("new"));
