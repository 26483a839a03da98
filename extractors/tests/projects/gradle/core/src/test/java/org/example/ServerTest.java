package org.example;

import org.junit.*;

public class ServerTest {
    @BeforeClass public static void connect() { throw new IllegalStateException("no server"); }
    @Test public void starts() {}
}
