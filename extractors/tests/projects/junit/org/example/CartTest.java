package org.example;

public class CartTest extends junit.framework.TestCase {
    public void testAdds() {}

    public void testTotals() { assertEquals(3, 1 + 1); }

    public void testChecksOut() { throw new IllegalStateException("no payment"); }
}
