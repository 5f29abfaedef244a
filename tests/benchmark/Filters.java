/** Loops that keep some values or indices, packed together. */
public class Filters {
    static int keepPositive(float[] values, float[] out) {
        int kept = 0;
        for (int k = 0; k < values.length; k++) {
            if (0 < values[k]) {
                out[kept] = values[k];
                kept += 1;
            }
        }
        return kept;
    }

    static int dropSpaces(byte[] text, byte[] out) {
        int kept = 0;
        for (int k = 0; k < text.length; k++) {
            if (text[k] == ' ') continue;
            out[kept++] = text[k];
        }
        return kept;
    }

    static int rowsInRange(double[] column, int[] rows) {
        int kept = 0;
        for (int k = 0; k < column.length; k++) if (column[k] >= -0.25 && column[k] < 0.5) rows[kept++] = k;
        return kept;
    }

    static int evenKeys(long[] keys, long[] out) {
        int kept = 0;
        for (int k = 0; k < keys.length; k++) if ((keys[k] & 1) == 0) out[kept++] = keys[k] >> 1;
        return kept;
    }

    static int selectPairs(short[] flags, int[] ids, float[] scores, int[] outIds, float[] outScores) {
        int kept = 0;
        for (int k = 0; k < flags.length; k++) {
            if (flags[k] > 0) {
                outIds[kept] = ids[k];
                outScores[kept] = scores[k];
                kept++;
            }
        }
        return kept;
    }

    static int lettersOnly(char[] text, char[] out) {
        int kept = 0;
        for (int k = 0; k < text.length; k++) {
            int lower = text[k] | 32;
            if (lower >= 'a' && lower <= 'z') out[kept++] = (char) lower;
        }
        return kept;
    }

    static int withoutBranch(int[] values, int[] out, int limit) {
        int kept = 0;
        for (int k = 0; k < values.length; k++) {
            out[kept] = values[k];
            kept += values[k] > limit ? 1 : 0;
        }
        return kept;
    }

    static int rises(int[] values, int[] where) {
        int kept = 0;
        for (int k = 1; k < values.length; k++) if (values[k] > values[k - 1]) where[kept++] = k;
        return kept;
    }
}
