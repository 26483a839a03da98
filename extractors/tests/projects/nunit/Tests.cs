using System;
using NUnit.Framework;

namespace Shop.Tests {
    [TestFixture]
    public class CartTests {
        [Test] public void Adds() { Console.Write("output with no line feed"); }
        [Test] public void Totals() { Assert.AreEqual(3, 4); }
        [Test] public void Removes() { throw new InvalidOperationException("empty cart"); }
        [Test, Ignore("not yet")] public void Merges() {}
        [Test] public void Guesses() { Assert.Inconclusive(); }
        [Test] public void Invalid(int unbound) {}
        [TestCase(1.5, "a.b")] [TestCase(2.5, "c d")]
        public void Prices(double price, string label) { Assert.Less(price, 2); }
    }

    [TestFixture]
    public class DatabaseTests {
        [TestFixtureSetUp] public void Connect() { throw new Exception("no database"); }
        [Test] public void Queries() {}
    }

    [TestFixture]
    public class TaxTests {
        [Test] public void Rounds() {}
    }
}
