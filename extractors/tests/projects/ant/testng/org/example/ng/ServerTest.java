package org.example.ng;

import org.testng.annotations.*;

public class ServerTest {
    @BeforeClass public void connect() { throw new IllegalStateException("no server"); }
    @AfterClass public void close() {}
    @Test public void starts() {}
}
