/** Maps, conditions and reductions at each level. */
public class Basics {
    static void neverFused(float[] a, float[] b, float[] c) {
        for (int i = 0; i < c.length; i++) { // all: vectorised
            c[i] = a[i] * b[i] + c[i]; // v2: mulps, addps; v3 v4: vmulps, vaddps
        }
    }

    static void roots(double[] a, double[] out) {
        for (int i = 0; i < out.length; i++) { // all: vectorised
            out[i] = Math.floor(Math.sqrt(a[i])); // v2: sqrtpd, roundpd; v3 v4: vsqrtpd
        }
    }

    static void flags(boolean[] p, boolean[] q, int[] a, boolean[] out) {
        for (int i = 0; i < out.length; i++) out[i] = p[i] ^ q[i] | a[i] > 0; // all: vectorised
    }

    static void choose(int[] a, int[] b, int[] out) {
        for (int i = 0; i < out.length; i++) out[i] = a[i] < 0 ? b[i] : a[i] + i; // all: vectorised
    }

    static void storeSometimes(int[] a, int[] out) {
        for (int i = 0; i < out.length; i++) { // all: vectorised
            if (a[i] > 0) out[i] = a[i]; // v2: pcmpgtd; v3: vpcmpgtd; v4: vmovdqu32
        }
    }

    static int extremes(int[] a) {
        int least = Integer.MAX_VALUE, most = Integer.MIN_VALUE, bits = 0;
        for (int value : a) { // all: vectorised
            least = Math.min(least, value); // v2: pminsd; v3 v4: vpminsd
            if (value > most) most = value; // v2: pmaxsd; v3 v4: vpmaxsd
            bits ^= value;
        }
        return most - least + bits;
    }

    static int keep(int[] a, int[] out) {
        int kept = 0;
        for (int i = 0; i < a.length; i++) if (a[i] > 0) out[kept++] = a[i]; // v3 v4: vectorised; v4: vpcompressd
        return kept;
    }

    static int find(byte[] text, byte key) {
        for (int i = 0; i < text.length; i++) if (text[i] == key) return i; // all: vectorised; v2: pcmpeqb
        return -1;
    }

    static void columns(float[] m, float[] out, int side) {
        for (int c = 0; c < side; c++) { // all: vectorised
            float sum = 0;
            for (int r = 0; r < side; r++) sum += m[r * side + c]; // all: vectorised; v2: addps; v3 v4: vaddps
            out[c] = sum;
        }
    }
}
