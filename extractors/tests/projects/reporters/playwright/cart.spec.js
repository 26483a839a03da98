const { test, expect } = require('@playwright/test');

test('steady', async ({}, info) => info.attach('source', { path: __filename }));
test('second try', ({}, info) => expect(info.retry).toBe(1));
test('needs chromium', ({}, info) => expect(info.project.name).toBe('chromium'));
test.fail('known bug', () => expect(1).toBe(2));
