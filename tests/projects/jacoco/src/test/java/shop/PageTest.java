package shop;

public class PageTest {
    @org.junit.Test public void works() { org.junit.Assert.assertEquals("[CART]", Pages.title(" cart")); }
}
