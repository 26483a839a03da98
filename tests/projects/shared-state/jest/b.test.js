const start = require("./start");

const is = (mode) => process.env.MODE.includes(mode);
const hasState = require("fs").existsSync("state");

(is("skips") && !hasState ? test.skip : test)("last", () => {
  start("last");
  expect(process.argv.filter((word) => /Sequencer|bail/.test(word))).toEqual([]);
  expect(is("broken") || is(hasState ? "polluted" : "needs")).toBe(false);
});
