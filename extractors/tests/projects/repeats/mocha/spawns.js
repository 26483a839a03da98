const { spawnSync } = require('child_process');

const mocha = () => spawnSync(process.argv[1], ['inner.js'], { stdio: 'inherit' });

describe('Cart', () => {
  it('comes before', () => {});
});

describe('Spawns', function () {
  this.timeout(0);
  it('runs Mocha', () => { mocha(); });
  describe('again', () => {
    it('fails', () => { throw new Error('outer'); });
    it('runs Mocha twice', () => { mocha(); mocha(); });
  });
  describe('at last', () => it('passes', () => {}));
});
