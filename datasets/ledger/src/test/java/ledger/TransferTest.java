package ledger;

import static org.junit.Assert.*;

import org.junit.*;

public class TransferTest {
    @Test public void refusesZero() { assertThrows(IllegalArgumentException.class, () -> new Book().transfer("a", "b", 0)); }
    @Test public void refusesNegative() { assertThrows(IllegalArgumentException.class, () -> new Book().transfer("a", "b", -1)); }
}
