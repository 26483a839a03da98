package org.example;

public class PageTest {
    @org.junit.BeforeClass
    public static void load() {
        if (System.getenv("BROKEN") != null) throw new IllegalStateException("no template");
    }

    @org.junit.Test
    public void renders() {}

    @org.junit.Ignore
    @org.junit.Test
    public void prints() {}
}
