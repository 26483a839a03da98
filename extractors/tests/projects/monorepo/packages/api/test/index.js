const assert = require('node:assert');

// The pauses make the two packages' lines alternate.
beforeEach((done) => setTimeout(done, 150));

describe('index', () => {
  it('loads', () => {});
  it('has a version', () => assert.equal('1', '2'));
  describe('routes', () => {
    it('lists carts', () => {});
    it.skip('deletes carts');
  });
});
