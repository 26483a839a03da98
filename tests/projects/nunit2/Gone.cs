public class GoneTests : Shop.Traced
{
    [NUnit.Framework.Test] public void Runs() { Trace("gone"); }
}
