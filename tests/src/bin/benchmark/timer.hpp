// Times several builds of one function on the same memory, taking turns so that a slow spell of the machine hits all.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

// Makes the C arguments of one call from a file of words, in order.
struct Arguments {
    std::vector<long> words;
    size_t next = 0, used = 0;
    long pending_length = -1;
    std::vector<std::function<void(unsigned long &)>> summers;
    alignas(4096) inline static char memory[64 << 20];

    explicit Arguments(const char *file) {
        FILE *input = fopen(file, "rb");
        for (long chunk[512], count; (count = fread(chunk, sizeof(long), 512, input)) > 0;) words.insert(words.end(), chunk, chunk + count);
        fclose(input);
    }

    template <class T> T take() {
        if constexpr (std::is_pointer_v<T>) {
            return array<std::remove_pointer_t<T>>();
        } else {
            long word = pending_length < 0 ? words[next++] : std::exchange(pending_length, -1);
            T value;
            memcpy(&value, &word, sizeof value);
            return value;
        }
    }

    // As from malloc: aligned to 16 bytes, and each at another place in its cache line. The result is an array of one.
    template <class T> T *array() {
        bool is_result = next == words.size();
        long length = is_result ? 1 : words[next++];
        T *data = (T *)(memory + used + 16);
        used += (length * sizeof(T) + 63) / 64 * 64 + 592;
        if (used > sizeof memory) fputs("the arrays are too long\n", stderr), exit(1);
        for (long at = 0; at < length && !is_result; at++) data[at] = take<T>();
        pending_length = length;
        auto sum = [=](unsigned long &checksum) {
            for (long at = 0; at < length; at++) {
                long word = 0;
                if constexpr (std::is_floating_point_v<T>) memcpy(&word, data + at, sizeof(T));
                else word = data[at];
                checksum = checksum * 31 + word;
            }
        };
        summers.insert(is_result ? summers.begin() : summers.end(), sum);
        return data;
    }
};

template <class Entry> struct Build {
    const char *name;
    Entry entry;
    long checksum = 0, calls = 1;
    double best = 1e300;
};

template <class... Params>
void race(const char *file, int (*)(Params...), std::vector<Build<std::common_type_t<int (*)(Params...)>>> builds) {
    for (int round = 0; round < 25; round++) {
        for (auto &build : builds) {
            Arguments source(file);
            std::tuple<Params...> arguments{source.take<Params>()...};
            std::apply(build.entry, arguments);
            unsigned long checksum = 0;
            for (auto &sum : source.summers) sum(checksum);
            build.checksum = checksum;
            for (;; build.calls *= 2) {
                auto start = std::chrono::steady_clock::now();
                std::apply([entry = build.entry, calls = build.calls](Params... values) {
                    for (long call = 0; call < calls; call++) entry(values...);
                }, arguments);
                double spent = std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
                if (spent < 150e3) continue;
                build.best = std::min(build.best, spent / build.calls);
                break;
            }
        }
    }
    for (auto &build : builds) printf("%s %s %f %ld\n", file, build.name, build.best, build.checksum);
}
