"""Writes a tree of Java sources that gives javac varied work. bench/jvm uses it too."""

from pathlib import Path
from string import Template

CLASS = Template("""package shop.part$package;

import java.util.*;
import java.util.function.*;
import java.util.stream.*;

public class Item$number<T extends Comparable<? super T>> implements Iterable<T> {
    public enum Kind { SMALL, LARGE, ODD }
    public record Entry<V>(String name, Kind kind, List<V> values) {}

    private final Map<String, Entry<T>> entries = new TreeMap<>();
    private shop.part$other_package.Item$other<String> neighbour;

    public Optional<T> largest(Predicate<? super Entry<T>> wanted) {
        return entries.values().stream().filter(wanted).flatMap(entry -> entry.values().stream())
                .max(Comparator.naturalOrder());
    }

    public Map<Kind, Double> averages() {
        return entries.values().stream().collect(Collectors.groupingBy(Entry::kind,
                () -> new EnumMap<>(Kind.class),
                Collectors.averagingInt(entry -> entry.values().size() + $number)));
    }

    public String describe(Object key) {
        try (Scanner words = new Scanner(String.valueOf(key))) {
            if (key instanceof Kind kind) {
                return switch (kind) {
                    case SMALL -> "small " + neighbour.largest(entry -> true).orElse("none");
                    case LARGE, ODD -> words.next() + " of " + neighbour.averages();
                };
            }
            long sum = 0;
            for (int i = 0; i < $number; i++) {
                sum += i % 3 == 0 ? words.nextLong() << 2 : entries.size() * (long) i;
            }
            return "sum " + sum;
        } catch (NoSuchElementException | IllegalStateException failure) {
            return failure.getMessage();
        }
    }

    @Override
    public Iterator<T> iterator() {
        Deque<T> all = new ArrayDeque<>();
        entries.forEach((name, entry) -> all.addAll(entry.values()));
        return new Iterator<>() {
            public boolean hasNext() { return !all.isEmpty(); }
            public T next() { return all.pop(); }
        };
    }
}
""")


def write_sources(folder: Path, classes: int) -> list[Path]:
    files = []
    for number in range(classes):
        other = (number * 7 + 1) % classes
        file = folder / "shop" / f"part{number % 20}" / f"Item{number}.java"
        file.parent.mkdir(parents=True, exist_ok=True)
        names = {"number": number, "package": number % 20}
        file.write_text(CLASS.substitute(names, other=other, other_package=other % 20))
        files.append(file)
    return files
