namespace Shop;

public class GoneTests
{
    public static string Runs() => "gone";
}
