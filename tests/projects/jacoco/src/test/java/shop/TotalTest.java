package shop;

public class TotalTest {
    @org.junit.Test public void works() { org.junit.Assert.assertEquals(13, Prices.total(Prices.discounted(10, "NONE"), 3)); }
}
