package shop;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

public class LastTest {
    @org.junit.jupiter.api.Test void runs() throws Exception {
        Trail.trace("last");
        String mode = System.getenv("MODE");
        boolean hasState = new java.io.File("state").exists();
        assumeFalse(mode.contains("skips") && !hasState);
        assertFalse(mode.contains("broken") || mode.contains(hasState ? "polluted" : "needs"));
    }
}
