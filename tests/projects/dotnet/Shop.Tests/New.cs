namespace Shop;

public class NewTests
{
    public static string Runs() => "new";
}
