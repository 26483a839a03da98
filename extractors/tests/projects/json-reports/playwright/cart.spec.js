const { test, expect } = require('@playwright/test');

test.describe('cart', () => {
  test('steady', () => {});
  test('second try', ({}, info) => expect(info.retry).toBe(1));
});
test('needs chromium', ({}, info) => expect(info.project.name).toBe('chromium'));
test.skip('not yet', () => {});
