package shop;

public class CouponTest {
    @org.junit.Test public void works() { org.junit.Assert.assertEquals(5, Prices.discounted(10, "HALF")); }
}
