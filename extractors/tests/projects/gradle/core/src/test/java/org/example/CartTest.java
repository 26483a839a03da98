package org.example;

import org.junit.*;

public class CartTest {
    @Test public void adds() throws Exception { Thread.sleep(150); }
    @Test public void totals() { Assert.assertEquals(3, 2 + 2); }
    @Test public void removes() { throw new IllegalStateException("empty cart"); }
    @Test @Ignore("not yet") public void merges() {}
    @Test public void rounds() { Assume.assumeTrue(false); }
    @Test public void printsALine() { System.out.println("a whole line"); }
    @Test public void printsNoLineFeed() { System.out.print("no line feed"); }
}
