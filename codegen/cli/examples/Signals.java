/** Everyday loops over sound, pixels and text. Try `vloop run` and `vloop explain` on this file. */
public class Signals {
    static final int FULL_SCALE = 32767;

    static int clip(int sample) {
        return Math.max(-FULL_SCALE - 1, Math.min(FULL_SCALE, sample));
    }

    /** Adds an echo at half its level, without wrapping around. */
    static void addEcho(short[] dry, short[] echo, short[] out) {
        for (int i = 0; i < out.length; i++) out[i] = (short) clip(dry[i] + (echo[i] >> 1));
    }

    static void weightedSum(int[] a, int[] b, int[] c) {
        for (int i = 0; i < c.length; i++) c[i] = a[i] * 5 + b[i] * 10;
    }

    static long energy(short[] samples) {
        long total = 0;
        for (short sample : samples) total += sample * sample;
        return total;
    }

    static int loudest(float[] levels) {
        int at = 0;
        float best = Float.NEGATIVE_INFINITY;
        for (int i = 0; i < levels.length; i++) {
            if (levels[i] > best) {
                best = levels[i];
                at = i;
            }
        }
        return at;
    }

    static void average(byte[] top, byte[] bottom, byte[] out) {
        for (int x = 0; x < out.length; x++) out[x] = (byte) (((top[x] & 255) + (bottom[x] & 255) + 1) >> 1);
    }

    static int lineLength(byte[] text) {
        int end = 0;
        while (end < text.length && text[end] != '\n') end++;
        return end;
    }

    /** Stays scalar: each sum needs the one before, and another order would round differently. */
    static double total(double[] values) {
        double sum = 0;
        for (double value : values) sum += value;
        return sum;
    }
}
