package ledger;

import static org.junit.Assert.*;

import org.junit.*;

public class SplitTest {
    @Test public void evenly() { assertArrayEquals(new long[] {5, 5}, Money.split(10, 2)); }

    @Test public void losesNoCent() {
        for (long cents = 0; cents < 500_000; cents++) assertEquals(cents, java.util.Arrays.stream(Money.split(cents, 7)).sum());
    }
}
