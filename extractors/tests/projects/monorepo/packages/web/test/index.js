beforeEach((done) => setTimeout(done, 150));

describe('index', () => {
  it('loads', () => {});
  it('has a version', () => {});
});

describe('page', () => {
  it('renders', () => {});
});
