package shop;

public class CartCheck {
    @org.junit.Test public void runs() throws Exception { Trail.trace("not included"); }
}
