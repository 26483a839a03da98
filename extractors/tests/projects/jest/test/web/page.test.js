if (process.env.BROKEN) require("./templates");

describe("Page", () => {
  test("renders", () => {
    if (process.env.CRASH) process.exit(3);
  });
});

describe("Server", () => {
  beforeAll(() => {
    throw new Error("no server");
  });
  test("starts", () => {});
  test("stops", () => {});
});
