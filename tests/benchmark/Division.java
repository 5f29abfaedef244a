/** Quotients and remainders, by constants, by invariants and by elements. */
public class Division {
    static void clock(int[] seconds, int[] hours, byte[] minutes) {
        for (int k = 0; k < seconds.length; k++) {
            hours[k] = seconds[k] / 3600;
            minutes[k] = (byte) (seconds[k] % 3600 / 60);
        }
    }

    static void toMillis(long[] nanos, long[] out) {
        for (int k = 0; k < out.length; k++) out[k] = nanos[k] / 1000000;
    }

    static void buckets(int[] hashes, int[] out, int count) {
        for (int k = out.length - 1; k >= 0; k--) out[k] = hashes[k] % count;
    }

    static void scaleDown(long[] amounts, long[] out, long unit) {
        for (int k = 0; k < amounts.length; k++) out[k] = amounts[k] / unit;
    }

    static void leftOver(int[] stock, int[] positive, int[] out) {
        for (int k = 0; k < out.length; k++) out[k] = stock[k] % positive[k];
    }

    static void third(short[] levels, short[] out) {
        for (int k = 0; k < out.length; k++) out[k] = (short) (levels[k] / -3);
    }

    static void premultiply(byte[] colour, byte[] alpha, byte[] out) {
        for (int p = 0; p < out.length; p++) out[p] = (byte) ((colour[p] & 255) * (alpha[p] & 255) / 255);
    }

    static int multiples(int[] values, int of) {
        int found = 0;
        for (int k = 0; k < values.length; k++) if (values[k] % of == 0) found++;
        return found;
    }
}
