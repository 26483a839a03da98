const assert = require('node:assert');
const { describe, it } = require('node:test');

describe('Cart', () => {
  it('adds', () => {});
  it('known bug', { todo: true }, () => assert.fail());
});
