package org.example;

import org.junit.*;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;

@RunWith(Parameterized.class)
public class PriceTest {
    @Parameterized.Parameters(name = "{index}: {0}")
    public static Object[] prices() { return new Object[] {"1.50 EUR", "a b [x]"}; }

    @Parameterized.Parameter public String price;

    @Test public void parses() { Assert.assertTrue(price.startsWith("1")); }
}
