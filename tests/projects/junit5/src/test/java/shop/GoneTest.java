package shop;

public class GoneTest {
    @org.junit.jupiter.api.Test public void runs() throws Exception { Trail.trace("gone"); }
}
