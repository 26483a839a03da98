package shop;

public class BigCartTest {
    @org.junit.Test public void runs() throws Exception { Trail.trace("adds more"); }
}
