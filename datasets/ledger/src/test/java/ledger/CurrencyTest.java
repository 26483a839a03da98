package ledger;

import static org.junit.Assert.*;

import org.junit.*;

public class CurrencyTest {
    @Test public void euro() { assertEquals("EUR", Text.currency("eur")); }
    @Test public void rupee() { assertEquals("INR", Text.currency("inr")); }
    @Test public void shekel() { assertEquals("ILS", Text.currency("ils")); }
}
