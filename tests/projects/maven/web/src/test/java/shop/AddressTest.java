package shop;

public class AddressTest {
    @org.junit.Test public void runs() throws Exception { Trail.trace("prices"); }
}
