const { spawnSync } = require('child_process');

const mocha = (...options) => spawnSync(process.argv[1], [...options, 'inner.js'], { stdio: 'inherit' });

describe('Cart', () => {
  it('comes before', () => {});
});

describe('Spawns', function () {
  this.timeout(0);
  it('runs Mocha', () => { mocha(); });
  describe('again', () => {
    it('fails', () => { throw new Error('outer'); });
    it('runs Mocha twice', () => { mocha(); mocha(); });
    it('runs Mocha with dots', () => { mocha('--reporter', 'dot'); });
  });
  describe('at last', () => it('passes', () => {}));
});
