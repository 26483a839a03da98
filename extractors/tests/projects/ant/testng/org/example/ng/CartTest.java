package org.example.ng;

import org.testng.*;
import org.testng.annotations.*;

public class CartTest {
    @Test public void adds() throws Exception { Thread.sleep(150); }
    @Test(description = "Adds up the prices") public void totals() { Assert.assertEquals(2 + 2, 3); }
    @Test public void removes() { throw new IllegalStateException("empty cart"); }
    @Test public void merges() { throw new SkipException("not yet"); }
    @Test(dependsOnMethods = "totals") public void pays() {}
    @Test(enabled = false) public void splits() {}

    @DataProvider Object[][] prices() { return new Object[][] {{"1.50 EUR", 1}, {"a b [x]", 2}}; }
    @Test(dataProvider = "prices") public void parses(String price, int count) { Assert.assertEquals(count, 1); }
}
