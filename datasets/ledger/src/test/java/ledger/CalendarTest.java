package ledger;

import static org.junit.Assert.*;

import org.junit.*;

public class CalendarTest {
    @Test public void everyDayHasItsOwnName() {
        for (long day = 0; day < 300_000; day++) assertNotEquals(Text.day(day * 86_400), Text.day((day + 1) * 86_400));
    }
}
