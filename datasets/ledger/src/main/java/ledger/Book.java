package ledger;

import java.util.*;

/** Accounts and their balances. */
final class Book {
    private final Map<String, Long> balances = new TreeMap<>();

    void transfer(String from, String to, long cents) {
        if (cents <= 0) throw new IllegalArgumentException("nothing to transfer");
        balances.merge(from, -cents, Long::sum);
        balances.merge(to, cents, Long::sum);
    }

    long balance(String account) {
        return balances.getOrDefault(account, 0L);
    }

    String statement() {
        StringJoiner lines = new StringJoiner("\n");
        balances.forEach((account, cents) -> lines.add(account + " " + Text.amount(cents)));
        return lines.toString();
    }
}
