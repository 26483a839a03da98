package org.example;

import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StackTest {
    @Test void isEmpty() throws Exception { Thread.sleep(150); }
    @Test @DisplayName("has a size > 0 (at times)") void hasASize() { Assertions.assertEquals(1, 0); }
    @Test @Disabled("not yet") void merges() {}
    @Test void rounds() { Assumptions.assumeTrue(false); }

    @ParameterizedTest
    @ValueSource(strings = {"1.50 EUR", "a b [x]"})
    void holds(String price) { Assertions.assertTrue(price.startsWith("1")); }

    @Nested
    class AfterPushing {
        @Test void peeks() { System.out.println("a whole line"); }
        @Test void pops() { throw new IllegalStateException("stuck"); }

        @Nested
        @DisplayName("when full")
        class Full {
            @Test void refuses() {}
        }
    }
}
