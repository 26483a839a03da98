// With no cache, Jest starts with the largest file. This comment is here to make that file this one,
// and so it goes on for somewhat longer than it otherwise would. The other file has a few conditions
// in it, and they take room. Should it grow, this comment has to grow with it, or the usual order
// changes and the tests that compare orders fail.
const start = require("./start");

test("first", async () => {
  start("first");
  await new Promise((done) => setTimeout(done, 200));
  require("fs").writeFileSync("state", "");
});

test("second", () => start("second"));
