use std::io::Write;

pub fn trace(name: &str) {
    let path = std::env::var("TRACE").unwrap();
    let mut file = std::fs::File::options().append(true).create(true).open(path).unwrap();
    writeln!(file, "{name}").unwrap();
}

#[test]
fn adds() {
    trace("adds");
}

#[test]
fn adds_more() {
    trace("adds more");
}

#[test]
fn préces() {
    trace("prices");
}
