using System.ComponentModel;

namespace Shop;

public class CartTests
{
    public static string Adds() => "adds";
    public static string AddsMore() => "adds more";

    public class Coupon
    {
        public static string Préces() => "prices";
    }
}

public class PageTests
{
    // The description stands for arguments, which NUnit's adapter makes part of the full name.
    [Description("(\"a|b&!c=d, e;f\")")]
    public static string Renders() => "fails";
}
