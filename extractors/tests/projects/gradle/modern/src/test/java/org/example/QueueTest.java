package org.example;

import org.junit.jupiter.api.*;

@DisplayName("A queue")
class QueueTest {
    @AfterAll static void close() { throw new IllegalStateException("still open"); }
    @Test void offers() {}
}
