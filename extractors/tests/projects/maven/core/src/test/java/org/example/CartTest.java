package org.example;

import org.junit.*;

public class CartTest {
    @Test public void adds() { System.out.print("output with no line feed"); }
    @Test public void totals() { Assert.assertEquals(3, 4); }
    @Test public void removes() { throw new IllegalStateException("empty cart"); }
    @Ignore @Test public void merges() {}
}
