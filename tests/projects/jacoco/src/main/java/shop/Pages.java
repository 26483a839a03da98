package shop;

public class Pages {
    public static String title(String name) {
        String trimmed = name.trim();
        String capitals = trimmed.toUpperCase();
        String framed = "[" + capitals + "]";
        return framed;
    }
}
