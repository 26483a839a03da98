using System;
using System.IO;
using NUnit.Framework;

namespace Shop
{
    public class Traced
    {
        protected static void Trace(string name)
        {
            File.AppendAllText(Environment.GetEnvironmentVariable("TRACE"), name + "\n");
        }
    }

    public class CartTests : Traced
    {
        [Test] public void Adds() { Trace("adds"); }
        [TestCase("-x, a.b #c")] public void Prices(string price) { Trace("prices"); }
        [Test, Explicit] public void Wipes() { Trace("explicit"); }
    }

    public abstract class Counting : Traced
    {
        [Test] public void AddsMore() { Trace("adds more"); }
    }

    public class InheritedTests : Counting { }

    [TestFixture("a, b.c")]
    public class PageTests : Traced
    {
        public PageTests(string path) { }
        [Test] public void Renders() { Trace("fails"); Assert.Fail(); }
    }
}
