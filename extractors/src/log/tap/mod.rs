//! Parses the Test Anything Protocol, and the two programs that print a digest of it: `prove`, and
//! the spec reporter of Node's test runner.

mod node_spec;
mod prove;
mod stream;
mod subtests;
mod test_point;
mod yaml_block;

pub(super) use node_spec::FORMAT as NODE_SPEC;
pub(super) use prove::FORMAT as PROVE;
pub(super) use stream::FORMAT as STREAM;
