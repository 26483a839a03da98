// Mocha takes one reporter, so this one runs two of its own.
const { Spec, XUnit } = require("mocha").reporters;

module.exports = class extends XUnit {
  constructor(runner, options) {
    super(runner, options);
    new Spec(runner, options);
  }
};
