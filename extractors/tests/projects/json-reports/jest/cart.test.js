jest.retryTimes(1);
let tries = 0;

describe('cart', () => {
  test('adds', () => {});
  test('second try', () => expect(++tries).toBe(2));
  test.each([1, 2])('counts %i', (count) => expect(count).toBe(1));
  test.todo('pays');
});
