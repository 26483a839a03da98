package org.example;

import org.junit.*;

public class SetUpTest {
    @BeforeClass public static void connect() { throw new IllegalStateException("no database"); }
    @Test public void queries() {}
}
