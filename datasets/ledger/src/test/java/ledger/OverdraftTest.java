package ledger;

import static org.junit.Assert.*;

import org.junit.*;

public class OverdraftTest {
    @Test public void goesBelowZero() {
        Book book = new Book();
        book.transfer("cash", "rent", 500);
        assertEquals(-500, book.balance("cash"));
    }
}
