package ledger;

import static org.junit.Assert.*;

import org.junit.*;

public class TaxTest {
    @Test public void wholeCents() { assertEquals(20, Money.tax(100, 20)); }
    @Test public void roundsUp() { assertEquals(2, Money.tax(9, 20)); }
    @Test public void roundsDown() { assertEquals(1, Money.tax(7, 20)); }
}
