describe('Inner', () => {
  it('passes', () => {});
  it('fails', () => require('assert').strictEqual('one', 'two'));
});
