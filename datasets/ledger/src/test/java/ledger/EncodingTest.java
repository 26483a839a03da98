package ledger;

import static org.junit.Assert.*;

import org.junit.*;

public class EncodingTest {
    @Test public void ascii() { assertEquals(4, Text.encode("cash").length); }
    @Test public void accents() { assertEquals(5, Text.encode("café").length); }
}
