#[test]
fn new() {
    shop_cart::trace("new");
}
