package org.example;

import org.junit.jupiter.api.*;

class StackTest {
    @Test void startsEmpty() {}

    @Nested class AfterPush {
        @Test void pops() {}
        @Test void peeks() { Assertions.fail("wrong top"); }
    }
}
