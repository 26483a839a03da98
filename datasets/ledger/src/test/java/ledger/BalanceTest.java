package ledger;

import static org.junit.Assert.*;

import org.junit.*;

public class BalanceTest {
    @Test public void startsAtZero() { assertEquals(0, new Book().balance("cash")); }

    @Test public void survivesManyTransfers() {
        Book book = new Book();
        for (int i = 0; i < 1_500_000; i++) book.transfer("bank", "cash", 2);
        assertEquals(0, book.balance("bank") + book.balance("cash"));
    }
}
