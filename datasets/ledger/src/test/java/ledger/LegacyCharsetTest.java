package ledger;

import static org.junit.Assert.*;

import org.junit.*;

public class LegacyCharsetTest {
    @Test public void ignoresThePlatformCharset() {
        Assume.assumeFalse(java.nio.charset.Charset.defaultCharset().name().equals("UTF-8"));
        assertEquals(3, Text.encode("€").length);
    }
}
