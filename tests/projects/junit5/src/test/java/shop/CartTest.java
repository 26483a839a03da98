package shop;

public class CartTest {
    @org.junit.jupiter.api.Test public void runs() throws Exception { Trail.trace("adds"); }
}
