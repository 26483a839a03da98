package shop;

public class PagéTest {
    @org.junit.Test public void runs() throws Exception { Trail.trace("fails"); }
}
