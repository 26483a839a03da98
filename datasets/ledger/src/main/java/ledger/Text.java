package ledger;

import java.nio.charset.StandardCharsets;
import java.time.*;
import java.util.Locale;

/** Text that must read the same on every machine. */
final class Text {
    static String currency(String code) {
        return code.toUpperCase(Locale.ROOT);
    }

    static String amount(long cents) {
        return String.format(Locale.ROOT, "%.2f", cents / 100.0);
    }

    static String day(long epochSeconds) {
        return Instant.ofEpochSecond(epochSeconds).atZone(ZoneOffset.UTC).toLocalDate().toString();
    }

    static byte[] encode(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }
}
