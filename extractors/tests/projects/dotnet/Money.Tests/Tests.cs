namespace Money.Tests;

public class RoundingTests
{
    public void RoundsUp() { }
    public void RoundsDown() { }
}
