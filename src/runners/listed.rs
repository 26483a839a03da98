//! Finds the history's tests behind a name in a runner's list.

use foldhash::HashMap;

use crate::history::Test;

pub struct Directory<'a> {
    by_name: HashMap<&'a str, usize>,
    by_suite: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Directory<'a> {
    pub fn new(tests: &'a [Test]) -> Self {
        let mut by_suite: HashMap<_, Vec<_>> = HashMap::default();
        for (place, test) in tests.iter().enumerate() {
            if let Some(suite) = &test.suite {
                by_suite.entry(suite.as_str()).or_default().push(place);
            }
        }
        let by_name = tests.iter().enumerate().map(|(place, test)| (test.name.as_str(), place));
        Self { by_name: by_name.collect(), by_suite }
    }

    /// The places of the tests that a line stands for, in ascending order. A suite stands for its
    /// cases, and a new test for none.
    pub fn find(&self, listed: &str) -> Vec<usize> {
        let named = self.by_name.get(listed).map(|&place| vec![place]);
        named.or_else(|| self.by_suite.get(listed).cloned()).unwrap_or_default()
    }
}
