// A Jest test sequencer, written by failfirst. It orders and filters test files as jest.json says,
// and reports what ran in outcome.json.
"use strict";

const crypto = require("crypto");
const fs = require("fs");
const { createRequire } = require("module");
const path = require("path");
const { pathToFileURL } = require("url");
const plan = require("./jest.json");

// Hide our arguments, since a test of a command line may parse process.argv in Jest's own process.
process.argv = process.argv.filter((word) => !plan.arguments.includes(word));

// The rank of a new file: after the failing files, and before all others.
const NEW = plan.failing - 0.5;

// Maps a file's absolute path to its rank and the titles of the cases to run and to leave out. A
// null title means the whole file.
const files = new Map();
function entry(file) {
  const absolute = path.resolve(file);
  if (!files.has(absolute)) files.set(absolute, { rank: null, run: [], leftOut: [] });
  return files.get(absolute);
}
[...plan.order, ...plan.unranked].forEach(([file, title], rank) => {
  const known = entry(file);
  if (known.rank === null) known.rank = rank < plan.order.length ? rank : NEW;
  known.run.push(title);
});
plan.left_out.forEach(([file, title]) => entry(file).leftOut.push(title));

const nameOf = (file) => path.relative(".", file).split(path.sep).join("/");

// Whether a file is in this shard. The hash must match the one in failfirst itself.
function isInShard(test) {
  const [index, count] = plan.shard || [0, 1];
  const digest = crypto.createHash("sha256").update(nameOf(test.path)).digest();
  return Number(digest.readBigUInt64BE() % BigInt(count)) === index;
}

// Returns a file's rank, or null if the file must not run.
function rankOf(test) {
  const known = files.get(test.path);
  if (plan.shard && !isInShard(test)) return null;
  if (!known) return plan.only_listed ? null : NEW;
  if (known.rank !== null) return known.rank;
  // A file whose known cases are all left out may have new ones.
  return plan.only_listed || known.leftOut.includes(null) ? null : plan.order.length;
}

// Loads one of Jest's own packages, from where the running Jest finds it.
function fromJest(name) {
  const loaded = Object.keys(require.cache).find((file) => /jest-config[\\/]build[\\/]index/.test(file));
  return createRequire(loaded || path.resolve("package.json"))(name);
}

// Returns the sequencer in the project's configuration. Returns undefined if there is none, or if
// this Jest is too old to tell.
async function configuredSequencer() {
  try {
    const { config } = await fromJest("jest-config").readInitialOptions(plan.config || undefined);
    return config.testSequencer;
  } catch {
    return undefined;
  }
}

// Returns the sequencer that would run without ours, and whether it is the project's own.
async function usualSequencer(options) {
  const own = plan.sequencer || (await configuredSequencer());
  let exported = fromJest("@jest/test-sequencer");
  if (own) {
    const root = options ? options.globalConfig.rootDir : process.cwd();
    const file = require.resolve(own.replace("<rootDir>", root), { paths: [root] });
    exported = /\.[cm]?ts$/.test(file) ? require(file) : (await import(pathToFileURL(file))).default;
  }
  const Usual = exported.default || exported;
  return { usual: new Usual(options), isOwn: Boolean(own) };
}

// Installs case-filter.cjs, which gives each file its own pattern of cases. Jest's
// --testNamePattern is the same for all files.
function filterCases(context) {
  const { config } = context;
  const runner = path.join(__dirname, "case-filter.cjs");
  if (config.testRunner === runner) return;
  context.config = { ...config, testRunner: runner, failfirstInnerRunner: config.testRunner };
}

// Returns a pattern for the full names of the cases to run in this file, or null if all run.
function casePattern(file) {
  const known = files.get(file);
  if (!known) return null;
  const escape = (title) => title.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const anyOf = (titles) => `(?:${titles.map(escape).join("|")})$`;
  if (plan.only_listed && !known.run.includes(null)) return `^${anyOf(known.run)}`;
  // Jest ignores letter case when it matches names.
  const run = new Set(known.run.map((title) => title && title.toLowerCase()));
  const leftOut = known.leftOut.filter((title) => title && !run.has(title.toLowerCase()));
  return leftOut.length > 0 ? `^(?!${anyOf(leftOut)})` : null;
}

module.exports = class Sequencer {
  static casePattern = casePattern;

  constructor(options) {
    this.options = options;
    this.outcome = { moved: false, ran: 0, elsewhere: 0 };
    this.report({});
  }

  report(more) {
    fs.writeFileSync(path.join(__dirname, "outcome.json"), JSON.stringify(Object.assign(this.outcome, more)));
  }

  async load() {
    if (!this.usual) Object.assign(this, await usualSequencer(this.options));
  }

  async sort(tests) {
    await this.load();
    const kept = tests.filter((test) => rankOf(test) !== null);
    const isElsewhere = (test) => rankOf(test) === null && (!plan.is_listed || files.has(test.path));
    const usual = await this.usual.sort([...kept]);
    let sorted = usual;
    if (plan.moves) {
      // With several workers, Jest's slowest-first order of the other files keeps them all busy.
      const isParallel = !this.options || this.options.globalConfig.maxWorkers > 1;
      const place = (test) => Math.min(rankOf(test), isParallel ? plan.leading : Infinity);
      sorted = [...usual].sort((one, other) => place(one) - place(other));
      if (this.isOwn) sorted = await this.usual.sort(sorted);
    }
    const moved = sorted.some((test, place) => test !== usual[place]);
    this.report({ moved, ran: sorted.length, elsewhere: tests.filter(isElsewhere).length });
    sorted.filter((test) => casePattern(test.path)).forEach((test) => filterCases(test.context));
    return sorted;
  }

  async shard(tests, options) {
    await this.load();
    return this.usual.shard(tests, options);
  }

  allFailedTests(tests) {
    return this.usual.allFailedTests(tests);
  }

  cacheResults(tests, results) {
    const counts = (count) =>
      results.testResults.map((file) => [nameOf(file.testFilePath), count(file)]).filter(([, each]) => each > 0);
    const failed = counts((file) => file.numFailingTests || Number(Boolean(file.testExecError)));
    // The cases that we leave out are reported as skipped.
    const skipped = counts((file) => (casePattern(file.testFilePath) ? 0 : file.numPendingTests));
    this.report({ failed, skipped });
    // Jest starts with the files that failed last time, so a discarded run must not update its
    // cache.
    if (!plan.is_preview && !(plan.stops_early && failed.length > 0)) this.usual.cacheResults(tests, results);
  }
};
