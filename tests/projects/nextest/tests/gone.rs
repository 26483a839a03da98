#[test]
fn adds() {
    shop_cart::trace("gone");
}
