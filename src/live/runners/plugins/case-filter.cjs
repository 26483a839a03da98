// Written by failfirst. Wraps Jest's test runner, so that a file's left-out cases are skipped.
"use strict";

const { casePattern } = require("./sequencer.cjs");

module.exports = function run(globalConfig, config, environment, runtime, file, ...rest) {
  const inner = require(config.failfirstInnerRunner);
  const [ours, users] = [casePattern(file), globalConfig.testNamePattern];
  const both = ours && users ? `^(?=[^]*?(?:${users}))${ours}` : ours || users;
  const filtered = { ...globalConfig, testNamePattern: both };
  return (inner.default || inner)(filtered, config, environment, runtime, file, ...rest);
};
