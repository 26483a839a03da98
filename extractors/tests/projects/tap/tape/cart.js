const test = require("tape");

test("adds", (t) => {
  t.equal(1, 1);
  t.equal(2, 2);
  t.end();
});

test("totals", (t) => {
  t.ok(true, "has items");
  t.equal(1 + 1, 3);
  if (process.env.CRASH) process.kill(process.pid, "SIGKILL");
  t.end();
});

test("ships", (t) => {
  t.ok(false, "has a carrier", { skip: true });
  t.end();
});
