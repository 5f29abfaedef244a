/** Plain maps, where short trips are the whole contest, and loops that must stay scalar. */
public class Plain {
    static void add(double[] a, double[] b, double[] out) {
        for (int k = 0; k < out.length; k++) out[k] = b[k] + a[k];
    }

    static void widen(byte[] text, char[] out, int n) {
        for (int k = 0; k < n; k++) out[k] = (char) (text[k] & 255);
    }

    static void fill(short[] out, short value) {
        for (int k = 0; k < out.length; k++) out[k] = value;
    }

    static void rectify(float[] values, float[] out) {
        for (int k = 0; k < out.length; k++) out[k] = values[k] > 0 ? values[k] : values[k] * 0.125f;
    }

    static void overlay(int[] sprite, int[] screen) {
        for (int p = 0; p < screen.length; p++) if (sprite[p] < 0) screen[p] = sprite[p];
    }

    static double orderedSum(double[] values) {
        double total = 0;
        for (int k = 0; k < values.length; k++) total += values[k];
        return total;
    }

    static int xorThenMultiply(byte[] text) {
        int hash = 17;
        for (int k = 0; k < text.length; k++) hash = (hash ^ text[k]) * 16777619;
        return hash;
    }

    static int followLinks(int[] idx, int n) {
        int at = 0;
        for (int hops = 0; hops < n; hops++) at = idx[at];
        return at;
    }
}
