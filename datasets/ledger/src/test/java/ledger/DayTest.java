package ledger;

import static org.junit.Assert.*;

import org.junit.*;

public class DayTest {
    @Test public void startsAtMidnight() { assertEquals("1970-01-01", Text.day(0)); }
    @Test public void lastsUntilEvening() { assertEquals("1970-01-01", Text.day(18 * 3600)); }
}
