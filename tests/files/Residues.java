/** Sums and hashes modulo a constant, whose remainders wait for the end of a chunk. */
public class Residues {
    static int adler(byte[] data) {
        int low = 1, high = 0;
        for (int i = 0; i < data.length; i++) { // all: vectorised
            low = (low + (data[i] & 255)) % 65521;
            high = (high + low) % 65521;
        }
        return high << 16 | low;
    }

    static long total(int[] pos) {
        long sum = 0;
        for (int value : pos) sum = (sum + value) % 1000000007; // v3 v4: vectorised
        return sum;
    }

    static int totalThatMayOverflow(int[] a, int key) {
        int sum = key;
        for (int value : a) sum = (sum + value) % 1000000007; // v3 v4: vectorised
        return sum;
    }

    static int hash(byte[] text) {
        int hash = 0;
        for (int i = 0; i < text.length; i++) hash = (int) ((hash * 257L + text[i]) % 2147483647); // v3 v4: vectorised
        return hash;
    }

    static int hashThatOverflows(char[] text) {
        int hash = 0;
        for (char c : text) hash = (hash * 31 + c) % 1000000007; // all: "cannot be regrouped"
        return hash;
    }

    static long largestTerms(int[] a, byte[] b, long[] c) {
        for (int i = 0; i < a.length; i++) a[i] = (1 << 23) - 1;
        for (int i = 0; i < b.length; i++) b[i] = -1;
        for (int i = 0; i < c.length; i++) c[i] = (1L << 40) - 1;
        long hash = 2147483646, sum = 2147483646, sums = 2147483646;
        int low = 65520, high = 65520;
        for (int value : a) hash = (hash * 2147483646 + value) % 2147483647;
        for (byte value : b) {
            high = (high + low) % 65521;
            low = (low + (value & 255)) % 65521;
        }
        for (long value : c) {
            sum = (sum + value) % 2147483647;
            sums = (sums + sum) % 2147483647;
        }
        return hash + 3 * sums + 5 * low + 7 * high;
    }
}
