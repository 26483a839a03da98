package shop;

public class NewTest {
    @org.junit.jupiter.api.Test public void runs() throws Exception { Trail.trace("new"); }
}
