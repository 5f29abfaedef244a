/** Loops that may stop early. On the benchmark's data they run to the end. */
public class Exits {
    static int findLong(long[] positive, long key) {
        int at = 0;
        while (at < positive.length) {
            if (key == positive[at]) break;
            at++;
        }
        return at;
    }

    static int findFromEnd(char[] text, char key) {
        for (int at = text.length - 1; at >= 0; at--) if (text[at] == key) return at;
        return -1;
    }

    static boolean allInRange(float[] values) {
        for (int k = 0; k < values.length; k++) if (values[k] < -1f || values[k] > 1f) return false;
        return true;
    }

    static int compareBytes(byte[] same1, byte[] same2) {
        for (int k = 0; k < same1.length; k++) {
            int d = same1[k] - same2[k];
            if (d != 0) return d;
        }
        return 0;
    }

    static int copyUntilZero(byte[] text, byte[] out) {
        int k = 0;
        while (k < text.length && text[k] != 0) {
            out[k] = text[k];
            k++;
        }
        return k;
    }

    static long sumUntilNegative(int[] positive) {
        long total = 0;
        for (int k = 0; k < positive.length; k++) {
            if (positive[k] < 0) break;
            total += positive[k];
        }
        return total;
    }

    static int findControl(byte[] text) {
        for (int k = 0; k < text.length; k++) {
            byte c = text[k];
            if (c == '\n' || c == '\r' || c == '\t') return k;
        }
        return text.length;
    }

    static int doubleUntilLarge(double[] values, double[] out) {
        for (int k = 0; k < values.length; k++) {
            out[k] = values[k] * 2;
            if (values[k] > 5) return k;
        }
        return -1;
    }
}
