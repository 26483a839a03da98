package ledger;

import static org.junit.Assert.*;

import org.junit.*;

public class InterestTest {
    @Test public void compounds() { assertEquals(12_100, Money.compound(10_000, 10, 2)); }

    @Test public void neverShrinks() {
        for (long cents = 0; cents < 400_000; cents++) assertTrue(Money.compound(cents, 3, 30) >= cents);
    }
}
