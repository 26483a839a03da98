package shop;

import org.junit.jupiter.api.Test;

public class PageTest {
    @Test void closes() throws Exception { Trail.trace("prices"); }
    @Test void renders() throws Exception { Trail.trace("fails"); }
}
