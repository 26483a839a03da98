package shop;

public class BigCartTest {
    @org.junit.jupiter.api.Test public void runs() throws Exception { Trail.trace("adds more"); }
}
