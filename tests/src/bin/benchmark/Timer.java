import java.lang.reflect.Array;
import java.nio.*;
import java.nio.file.*;
import java.util.function.IntConsumer;

/** Times the call that each file on the command line describes. */
public class Timer {
    public static void main(String[] files) throws Exception {
        for (String file : files) {
            LongBuffer words = ByteBuffer.wrap(Files.readAllBytes(Path.of(file))).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
            // The races go here.
        }
    }

    static Object take(LongBuffer words, Class<?> type) {
        long word = words.get();
        if (type.isArray()) {
            Object array = Array.newInstance(type.getComponentType(), (int) word);
            for (int at = 0; at < word; at++) Array.set(array, at, take(words, type.getComponentType()));
            return array;
        }
        if (type == boolean.class) return word != 0;
        if (type == byte.class) return (byte) word;
        if (type == short.class) return (short) word;
        if (type == char.class) return (char) word;
        if (type == int.class) return (int) word;
        if (type == float.class) return Float.intBitsToFloat((int) word);
        if (type == double.class) return Double.longBitsToDouble(word);
        return word;
    }

    static long word(Object value) {
        if (value instanceof Boolean truth) return truth ? 1 : 0;
        if (value instanceof Character letter) return letter;
        if (value instanceof Float single) return Integer.toUnsignedLong(Float.floatToRawIntBits(single));
        if (value instanceof Double real) return Double.doubleToRawLongBits(real);
        return ((Number) value).longValue();
    }

    static long checksum(Object result, Object... arrays) {
        long sum = word(result);
        for (Object array : arrays) {
            for (int at = 0; at < Array.getLength(array); at++) sum = sum * 31 + word(Array.get(array, at));
        }
        return sum;
    }

    static void race(String file, long checksum, IntConsumer repeat) {
        for (long start = System.nanoTime(); System.nanoTime() - start < 150_000_000; ) repeat.accept(8);
        double best = Double.MAX_VALUE;
        for (int round = 0, calls = 1; round < 25; ) {
            long start = System.nanoTime();
            repeat.accept(calls);
            long spent = System.nanoTime() - start;
            if (spent < 150_000) {
                calls *= 2;
            } else {
                best = Math.min(best, (double) spent / calls);
                round++;
            }
        }
        System.out.println(file + " c2 " + best + " " + checksum);
    }
}
