/** The best element, where it is, and the last that passes a test. */
public class Selections {
    static int coldest(float[] readings) {
        float least = 1000f;
        int where = -1;
        for (int k = 0; k < readings.length; k++) {
            if (least > readings[k]) {
                where = k;
                least = readings[k];
            }
        }
        return where;
    }

    static int lastLoudest(short[] samples) {
        int most = 0, where = 0;
        for (int t = 0; t < samples.length; t++) {
            int level = Math.abs(samples[t]);
            if (level >= most) {
                most = level;
                where = t;
            }
        }
        return where;
    }

    static int earliest(long[] stamps) {
        long first = Long.MAX_VALUE;
        int where = -1;
        for (int k = stamps.length - 1; k >= 0; k--) {
            if (stamps[k] <= first) {
                first = stamps[k];
                where = k;
            }
        }
        return where;
    }

    static int brightest(byte[] pixels) {
        int most = -1, where = -1;
        for (int p = 0; p < pixels.length; p++) {
            if ((pixels[p] & 255) > most) {
                most = pixels[p] & 255;
                where = p;
            }
        }
        return where;
    }

    static double spread(double[] values) {
        double low = 1e300, high = -1e300;
        for (int k = 0; k < values.length; k++) {
            if (values[k] < low) low = values[k];
            high = values[k] > high ? values[k] : high;
        }
        return high - low;
    }

    static int lastComma(byte[] text) {
        int where = -1;
        for (int k = 0; k < text.length; k++) where = text[k] == ',' ? k : where;
        return where;
    }

    static long lastPrice(int[] kinds, long[] prices) {
        long price = 0;
        for (int k = 0; k < kinds.length; k++) if ((kinds[k] & 7) == 3) price = prices[k];
        return price;
    }

    static int nearest(float[] xs, float[] ys, float x, float y) {
        float least = 1e30f;
        int where = 0;
        for (int k = 0; k < xs.length; k++) {
            float dx = xs[k] - x, dy = ys[k] - y;
            float distance = dx * dx + dy * dy;
            if (distance < least) {
                least = distance;
                where = k;
            }
        }
        return where;
    }
}
