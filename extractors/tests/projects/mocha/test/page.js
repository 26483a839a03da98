if (process.env.BROKEN) throw new Error("no templates");

describe("Page", () => {
  it("prints a line", () => console.log("a whole line"));
  it("prints no line feed", () => void process.stdout.write("no line feed"));
  it("renders", () => {
    if (process.env.CRASH) process.kill(process.pid, "SIGKILL");
  });
});

describe("Server", () => {
  before(() => {
    throw new Error("no server");
  });
  it("starts", () => {});
  it("stops", () => {});
});

describe("Browser", () => {
  afterEach("closes it", () => {
    throw new Error("still open");
  });
  it("opens", () => {});
  it("scrolls", () => {});
});
