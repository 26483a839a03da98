jest.retryTimes(1, { logErrorsBeforeRetry: true });
let tries = 0;

test('second try', () => expect(++tries).toBe(2));
test('twice', () => {});
test('twice', () => expect(1).toBe(2));

describe('renders', () => {
  test('a title\nand a body', () => {});
  test('if (a) {\n  b();\n}', () => {});
  test('a title\n\n- and an item', () => expect(1).toBe(2));
  test.skip('the last\ntitle', () => {});
});
