fn main() {}

#[test]
fn starts() {}
