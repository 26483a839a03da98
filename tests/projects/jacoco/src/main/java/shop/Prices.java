package shop;

public class Prices {
    public static int total(int... prices) {
        int sum = 0;
        for (int price : prices) {
            sum += price;
        }
        return sum;
    }

    public static int discounted(int price, String coupon) {
        if (coupon.equals("HALF")) {
            return price / 2;
        }
        return price;
    }
}
