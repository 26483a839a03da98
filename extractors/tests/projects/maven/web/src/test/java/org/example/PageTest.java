package org.example;

import org.junit.*;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

@RunWith(Parameterized.class)
public class PageTest {
    @Parameterized.Parameters(name = "{0}") public static Object[] pages() { return new Object[] {"a.html", "b (old)"}; }
    @Parameterized.Parameter public String page;

    @Test public void renders() throws Exception {
        Thread.sleep(200);
        Assert.assertEquals("a.html", page);
    }
}
