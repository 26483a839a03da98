// A Jest sequencer, written by failfirst, that runs files in the order of jest.json.
"use strict";

const path = require("path");
const plan = require("./jest.json");

const NEW = -1;

// By absolute path: a file's rank, and its cases that are run and left out. Null is the whole file.
const files = new Map();
function entry(file) {
  const absolute = path.resolve(file);
  if (!files.has(absolute)) files.set(absolute, { rank: null, run: [], leftOut: [] });
  return files.get(absolute);
}
plan.order.forEach(([file, title], rank) => {
  const known = entry(file);
  if (known.rank === null) known.rank = rank;
  known.run.push(title);
});
plan.left_out.forEach(([file, title]) => entry(file).leftOut.push(title));

// Null for a file that does not run.
function rankOf(test) {
  const known = files.get(test.path);
  if (!known) return plan.only_listed ? null : NEW;
  if (known.rank !== null) return known.rank;
  // A file whose known cases are all left out may have new ones.
  return plan.only_listed || known.leftOut.includes(null) ? null : plan.order.length;
}

// Jest's own --testNamePattern is one for all files, so each file gets its own from case-filter.cjs.
function filterCases(context) {
  const { config } = context;
  const runner = path.join(__dirname, "case-filter.cjs");
  if (config.testRunner === runner) return;
  context.config = { ...config, testRunner: runner, failfirstInnerRunner: config.testRunner };
}

// A pattern for the full names of the cases of this file that run, or null for all.
function casePattern(file) {
  const known = files.get(file);
  if (!known) return null;
  const escape = (title) => title.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const anyOf = (titles) => `(?:${titles.map(escape).join("|")})$`;
  if (plan.only_listed && !known.run.includes(null)) return `^${anyOf(known.run)}`;
  // Jest matches names in either case.
  const run = new Set(known.run.map((title) => title && title.toLowerCase()));
  const leftOut = known.leftOut.filter((title) => title && !run.has(title.toLowerCase()));
  return leftOut.length > 0 ? `^(?!${anyOf(leftOut)})` : null;
}

module.exports = class Sequencer {
  static casePattern = casePattern;

  sort(tests) {
    const kept = tests.filter((test) => rankOf(test) !== null);
    kept.filter((test) => casePattern(test.path)).forEach((test) => filterCases(test.context));
    return kept.sort((one, other) => rankOf(one) - rankOf(other));
  }

  // For Jest's own --shard, whose jobs need not have the same history.
  shard(tests, { shardIndex, shardCount }) {
    const byPath = [...tests].sort((one, other) => (one.path < other.path ? -1 : 1));
    return byPath.filter((_, place) => place % shardCount === shardIndex - 1);
  }

  allFailedTests(tests) {
    return tests;
  }

  cacheResults() {}
};
