package shop;

public class CartTest {
    @org.junit.Test public void runs() throws Exception { Trail.trace("adds"); }

    public static class InnerTest {
        @org.junit.Test public void runs() throws Exception { Trail.trace("excluded by default"); }
    }
}
