public class NewTests : Shop.Traced
{
    [NUnit.Framework.Test] public void Runs() { Trace("new"); }
}
