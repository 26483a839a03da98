package org.example;

import org.junit.*;

public class FlakyTest {
    private static int attempts;

    @Test public void steady() {}
    @Test public void passesOnSecondAttempt() { Assert.assertTrue(++attempts > 1); }
}
