package shop;

public class NewTest {
    @org.junit.Test public void runs() throws Exception { Trail.trace("new"); }
}
