using System;
using System.Threading;

namespace Shop.Tests;

public class CartTests
{
    public void Adds() => Thread.Sleep(150);
    public void Totals() => throw new Exception("Values differ\nExpected: 3\nActual:   4");
    public void Removes() => throw new InvalidOperationException("empty cart");
    public void Merges() => throw new NotImplementedException("not yet");

    public void Prices(string price)
    {
        if (!char.IsDigit(price[0])) throw new FormatException("not a price");
    }

    public class Coupon
    {
        public void Expires() => Thread.Sleep(1100);
    }
}

public class PageTests
{
    public void PrintsALine() => Console.WriteLine("a whole line");
    public void PrintsNoLineFeed() => Console.Write("no line feed");

    public void Renders()
    {
        if (Environment.GetEnvironmentVariable("CRASH") == null) return;
        // Results travel in timed batches, which the crash must not overtake.
        Thread.Sleep(3000);
        Environment.Exit(3);
    }
}
