package shop;

public class FirstTest {
    @org.junit.jupiter.api.Test void runs() throws Exception {
        Trail.trace("first");
        Thread.sleep(200);
        new java.io.File("state").createNewFile();
    }
}
