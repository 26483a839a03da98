#[test]
fn adds() {
    shop_cart::trace("fails");
    panic!("no");
}
