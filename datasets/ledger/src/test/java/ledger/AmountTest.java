package ledger;

import static org.junit.Assert.*;

import org.junit.*;

public class AmountTest {
    @Test public void hasTwoDecimals() { assertEquals("12.50", Text.amount(1250)); }
    @Test public void keepsTheSign() { assertTrue(Text.amount(-1).startsWith("-")); }
}
