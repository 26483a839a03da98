package shop;

public class InnerTest {
    @org.junit.jupiter.api.Test void runs() throws Exception { Trail.trace("second"); }
}
