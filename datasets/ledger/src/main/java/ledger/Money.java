package ledger;

import java.util.Arrays;

/** Arithmetic on amounts in cents. */
final class Money {
    static long tax(long cents, int percent) {
        return Math.round(cents * percent / 100.0);
    }

    static long[] split(long cents, int parts) {
        long[] shares = new long[parts];
        Arrays.fill(shares, cents / parts);
        shares[0] += cents % parts;
        return shares;
    }

    static long compound(long cents, int percent, int years) {
        for (int year = 0; year < years; year++) cents += tax(cents, percent);
        return cents;
    }
}
