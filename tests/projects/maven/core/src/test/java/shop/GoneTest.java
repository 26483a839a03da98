package shop;

public class GoneTest {
    @org.junit.Test public void runs() throws Exception { Trail.trace("gone"); }
}
