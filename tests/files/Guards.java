/** Loops at the edge of what a guard allows: indices that wrap, rows that overlap, and tests that change once. */
public class Guards {
    static void rowsByAnyStep(int[] a, int side, int k) {
        for (int r = 0; r < side; r++)
            for (int c = 0; c < side; c++) a[r * k + c] += r;
    }

    static void rowsMovingApart(int[] a, int[] b, int side, int k, int m) {
        for (int r = 0; r < 3; r++)
            for (int c = 0; c < side; c++) a[m + r * k + c] = b[m - r * k + c] + 1;
    }

    static void rowStepThatWraps(int[] a, int side) {
        for (int r = 0; r < side; r++)
            for (int c = 0; c < side; c++) a[r * 0x40000000 + c] += 1;
    }

    static void rowStepOfLeastInt(int[] a, int side) {
        for (int r = 0; r < 5; r++)
            for (int c = 0; c < side; c++) a[r * 0x80000000 + c] += 1;
    }

    static void rowsBackwards(short[] a, short[] b, int side, int off) {
        for (int r = side - 1; r >= 0; r--)
            for (int c = side - 1; c >= 0; c--) a[r * side + c + off] = b[(side - 1 - r) * side + c];
    }

    static void rowsByNegatedStep(int[] a, int side, int off) {
        for (int r = 0; r < side; r++)
            for (int c = 0; c < side; c++) a[off + side * side - side - r * side + c] ^= c;
    }

    static void rowFromRowAbove(float[] a, int side, int off) {
        for (int r = 1; r < side; r++)
            for (int c = 0; c < side; c++) a[r * side + c] += a[(r - 1) * side + c + off];
    }

    static void rowFromFixedRow(int[] a, int side) {
        for (int r = 0; r < side; r++) {
            int f = a[r * side];
            for (int c = 0; c < side; c++) a[r * side + c] -= f * a[side + c];
        }
    }

    static void rowSumsIntoTheMatrix(int[] a, int side, int off) {
        for (int r = 0; r < side; r++)
            for (int c = 0; c < side; c++) a[c + off] += a[r * side + c];
    }

    static void rowReadsItsNext(int[] a, int[] b, int side) {
        for (int r = 0; r < side; r++)
            for (int c = 0; c < side; c++) a[c] = a[c + 1] + b[r * side + c];
    }

    static void rowReadsItsPrevious(int[] a, int[] b, int side) {
        for (int r = 0; r < side; r++)
            for (int c = 1; c < side; c++) a[c] = a[c - 1] + b[r * side + c];
    }

    static void rowScaledByColumn(int[] a, int[] b, int[] s, int side) {
        for (int r = 0; r < side; r++)
            for (int c = 0; c < side; c++) a[c] = a[c] * 3 + b[r] * s[c];
    }

    static void rowWithDivision(int[] a, int[] b, int side) {
        for (int r = 0; r < side; r++)
            for (int c = 0; c < side; c++) a[c] += 1000 / b[r];
    }

    static void rowOverwritten(int[] a, int[] b, int side) {
        for (int r = 0; r < side; r++)
            for (int c = 0; c < side; c++) a[c] = b[r + c];
    }

    static void elementUpdatedTwice(int[] a, int[] b, int[] o, int n, int taps) {
        for (int i = 0; i < n - taps; i++)
            for (int t = 0; t < taps; t++) {
                o[i] += a[i + t];
                if (b[i] > 0) o[i] ^= b[i];
            }
    }

    static void elementFromItsOwnArray(int[] o, int n, int taps) {
        for (int i = 0; i < n - taps; i++)
            for (int t = 0; t < taps; t++) o[i] += o[i + t];
    }

    static void elementFromItsNeighbours(int[] o, int[] a, int n, int taps) {
        for (int i = 1; i < n - 1; i++)
            for (int t = 0; t < taps; t++) o[i] += o[i - 1] + o[i + 1] + a[t];
    }

    static void elementUpdatedSometimes(int[] o, int[] a, int n, int taps) {
        for (int i = 0; i < n; i++)
            if (a[i] > 0)
                for (int t = 0; t < taps; t++) o[i] = o[i] * 3 + a[t];
    }

    static void fixedElementUpdated(int[] o, int[] a, int n, int taps, int off) {
        for (int i = 0; i < n - taps; i++) {
            o[off] = 1;
            for (int t = 0; t < taps; t++) o[off] += a[i + t];
        }
    }

    static void clampedAnyOffset(int[] a, int[] o, int k) {
        for (int i = 0; i < o.length; i++) o[i] = a[Math.max(0, Math.min(i + k, a.length - 1))];
    }

    static void clampedIndexThatWraps(int[] a, int[] o) {
        for (int i = 0; i < o.length; i++) o[i] = a[Math.max(0, Math.min(i + 2147483600, a.length - 1))];
    }

    static void thirdOfNegativeIndex(byte[] a, byte[] o, int off) {
        for (int i = 0; i < o.length; i++) o[i] = a[(i + off) / 3];
    }

    static void halfOfNegativeIndex(long[] a, long[] o, int off) {
        for (int i = 0; i < o.length; i++)
            if (i + off >= 0) o[i] = a[(i + off) >>> 1];
    }

    static void expandFromOffset(short[] a, short[] o, int off) {
        int k = off;
        for (int i = 0; i < o.length; i++)
            if (o[i] > 0) o[i] = a[k++];
    }

    static void collatz(int[] a, int[] o) {
        for (int i = 0; i < a.length; i++) {
            int v = a[i] & 1023, k = 0;
            while (v > 1) {
                v = (v & 1) == 0 ? v >> 1 : 3 * v + 1;
                k++;
            }
            o[i] = k;
        }
    }

    static int innerLoopEnteredSometimes(short[] a) {
        int s = 0;
        for (int i = 0; i < a.length; i++) {
            if (a[i] > 0) {
                int v = a[i], k = 0;
                while (v != 1) {
                    v >>= 1;
                    k += v;
                    if (k > 5000) break;
                }
                s += k;
            }
        }
        return s;
    }

    static void innerDoLoop(int[] a, byte[] o) {
        for (int i = a.length - 1; i >= 0; i--) {
            int v = a[i], k = 0;
            do {
                v /= 10;
                k++;
            } while (v != 0);
            o[i] = (byte) k;
        }
    }

    static int filterUntilEqual(int[] a, int[] o, int k, int m) {
        for (int i = 0; i < a.length; i++)
            if (a[i] > 0) {
                o[k++] = a[i];
                if (k == m) break;
            }
        return k;
    }

    static int filterUntilAbove(byte[] a, byte[] o, int off, int taps) {
        int k = off;
        for (int i = 0; i < a.length; i++) {
            if (k > taps * 9) break;
            if (a[i] > 0) o[k++] = a[i];
        }
        return k;
    }

    static int filterDownwards(short[] a, short[] o, int off) {
        int k = o.length - off;
        for (int i = 0; i < a.length; i++) {
            o[k] = a[i];
            k -= a[i] > 0 ? 1 : 0;
        }
        return k;
    }

    static int filterRises(byte[] a, byte[] o, int off) {
        int k = off;
        for (int i = 1; i < a.length; i++)
            if (a[i] > a[i - 1]) o[k++] = a[i];
        return k;
    }

    static void tableBehindItsGuard(byte[] a, short[] t, short[] o) {
        for (int i = 0; i < a.length; i++)
            if (a[i] >= 0) o[i] = t[a[i]];
    }

    static void tableWithOffset(byte[] a, long[] t, long[] o) {
        for (int i = 0; i < a.length; i++) o[i] = t[(a[i] >> 3) + 12];
    }

    static void storesWithGaps(short[] a, short[] b) {
        for (int i = a.length / 5 - 1; i >= 0; i--) {
            a[5 * i + 1] = b[i];
            if (b[i] > 0) a[5 * i + 3] = 7;
        }
    }

    static void channelsWithOwnLimits(byte[] a, byte[] o, int k) {
        for (int i = 0; i + 2 < a.length; i += 3) {
            o[i] = (byte) Math.min((a[i] & 255) * 3 + k, 255);
            o[i + 1] = (byte) Math.min((a[i + 1] & 255) * 300 + k, 25);
            o[i + 2] = (byte) Math.min((a[i + 2] & 255) * -7 + k, 255);
        }
    }

    static void channelsWithOwnTests(short[] a, float[] o) {
        for (int i = 0; i + 1 < a.length; i += 2) {
            o[i] = a[i] > 5 ? a[i] * 2f : 1f;
            o[i + 1] = a[i + 1] > 70000 ? a[i + 1] * 3f : 2f;
        }
    }

    static void channelsThatSaturate(char[] a, char[] o) {
        for (int i = 0; i + 1 < a.length; i += 2) {
            o[i] = (char) Math.min(65535, a[i] + 100);
            o[i + 1] = (char) Math.min(65535, a[i + 1] + 40000);
        }
    }

    static void floatsToBytes(float[] x, byte[] o, float s) {
        for (int i = 0; i < x.length; i++) o[i] = (byte) Math.max(0, Math.min(255, (int) (x[i] * s)));
    }

    static int flagClearedByData(int[] a, int key) {
        boolean go = true;
        int i = 0, s = 0;
        while (go && i < a.length) {
            s += a[i];
            go = a[i] != key;
            i++;
        }
        return s + i;
    }

    static int flagGivenByCaller(int[] a, boolean done) {
        int i = 0;
        for (; i < a.length; i++) {
            if (done) break;
            if (a[i] == 1) done = true;
            a[i] = i;
        }
        return i;
    }

    static int toggledFlag(byte[] a, byte[] o, boolean in) {
        for (int i = 0; i < a.length; i++) {
            if ((a[i] & 7) == 0) in = !in;
            o[i] = in ? 1 : a[i];
        }
        return in ? 1 : 0;
    }

    static float floatHeldUntilReplaced(float[] a, float[] o, float v) {
        for (int i = 0; i < a.length; i++) {
            if (a[i] > 0.5f) v = a[i];
            o[i] = v;
        }
        return v;
    }

    static long counterThatWraps(int[] a, int k) {
        long s = 0;
        for (int i = 2147483647 - (k & 127), j = 0; i > 0; i += 3, j++) s += a[j] + i;
        return s;
    }

    static long inclusiveLimitNearMax(int[] a, int k) {
        long s = 0;
        for (int i = 2147483600, j = 0; i <= k; i++, j++) s += a[j];
        return s;
    }

    static long longCounter(byte[] a, long lo, long hi) {
        long s = 0;
        int j = 0;
        for (long i = lo; i < hi; i++) s += a[j++] + i;
        return s;
    }

    static void neighboursAtBothEnds(int[] a, int[] o) {
        for (int i = a.length - 1; i >= 0; i--) o[i] = (i + 1 < a.length ? a[i + 1] : 0) + (i > 1 ? a[i - 2] : 0);
    }

    static int bestUnsetAtFirst(int[] a) {
        int at = -1, best = 0;
        for (int i = 0; i < a.length; i++)
            if (at < 0 || a[i] > best) {
                best = a[i];
                at = i;
            }
        return at;
    }

    static int bestIndexUnsetAtFirst(float[] a) {
        int at = -1;
        for (int i = 0; i < a.length; i++)
            if (at == -1 || a[i] < a[at]) at = i;
        return at;
    }

    static int bestIndexGivenByCaller(short[] a, int at) {
        for (int i = a.length - 1; i >= 0; i--)
            if (at < 0 || a[i] <= a[at]) at = i;
        return at;
    }

    static int lastLeastChar(char[] a, int best, short[] b) {
        int at = -1, beside = 5;
        for (int i = a.length - 1; i >= 0; i--) { // all: vectorised
            if (a[i] <= best) {
                best = a[i];
                at = i;
                beside = b[i];
            }
        }
        return at + best * 7 + beside;
    }

    static int loudestAboveGiven(short[] a, int best) {
        int at = 9;
        for (int i = 0; i < a.length; i += 2) { // all: vectorised
            if (Math.abs(a[i]) > best) {
                best = Math.abs(a[i]);
                at = i;
            }
        }
        return at ^ best;
    }

    /* The loop's own test proves some of these checks, and just fails to prove the others. */
    static void pairsWithinBound(int[] a) {
        for (int i = 1; i < a.length - 1; i += 2) a[i] = a[i - 1] * a[i + 1];
    }

    static void pastTheBound(int[] a) {
        for (int i = 0; i < a.length - 1; i++) a[i] = a[i + 1] * a[i + 2];
    }

    static void beforeTheStart(int[] a) {
        for (int i = 1; i < a.length; i++) if (a[i] > 0) a[i] = a[i - 1] * a[i - 2];
    }

    static void counterWraps(int[] a) {
        for (int i = 1; i < a.length; i += Integer.MAX_VALUE) a[i]++;
    }

    static void counterStepsBack(int[] a) {
        for (int i = 0; i < a.length; i++) if (a[i]++ < 0) i -= 9 + i;
    }
}
