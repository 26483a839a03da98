package org.example;

import org.junit.*;

public class ServerTest {
    @Test public void starts() throws Exception {
        Thread.sleep(300);
        if (Boolean.getBoolean("crash")) Runtime.getRuntime().halt(134);
    }
}
