#[test]
fn smoke() {
    panic!("no orders");
}
