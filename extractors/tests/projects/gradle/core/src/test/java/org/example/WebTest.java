package org.example;

import org.junit.*;

public class WebTest {
    @Test public void renders() throws Exception {
        if (System.getenv("CRASH") == null) return;
        // Results travel on another thread, which the crash must not overtake.
        Thread.sleep(1500);
        Runtime.getRuntime().halt(3);
    }
}
