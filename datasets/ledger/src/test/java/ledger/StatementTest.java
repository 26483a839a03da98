package ledger;

import static org.junit.Assert.*;

import org.junit.*;

public class StatementTest {
    @Test public void listsAccountsInOrder() {
        Book book = new Book();
        book.transfer("rent", "cash", 150);
        assertEquals("cash 1.50\nrent -1.50", book.statement());
    }
}
