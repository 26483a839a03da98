package ledger;

import static org.junit.Assert.*;

import org.junit.*;

public class YearEndTest {
    @Test public void listsEveryAccount() {
        Book book = new Book();
        for (int i = 0; i < 80_000; i++) book.transfer("bank", "customer" + i, 1);
        assertEquals(80_001, book.statement().lines().count());
    }
}
