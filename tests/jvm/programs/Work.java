import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;

/** Uses a known amount of CPU time, and says how much. */
final class Work {
	private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
	private static final Map<String, Double> SPENT_MS = new ConcurrentSkipListMap<>();
	static volatile long sink;

	private Work() {}

	static long cpuNs() {
		return THREADS.getCurrentThreadCpuTime();
	}

	static void repeat(String name, long ms, Runnable step) {
		long start = cpuNs();
		long now = start;
		// Reading the CPU clock lets the scheduler switch threads between ticks, so that is done seldom.
		for (; now - start < ms * 1_000_000; now = cpuNs()) {
			long end = System.nanoTime() + ms * 1_000_000 - (now - start);
			do {
				step.run();
			} while (System.nanoTime() < end);
		}
		SPENT_MS.merge(name, (now - start) / 1e6, Double::sum);
	}

	static void spin() {
		long x = sink;
		for (int i = 0; i < 300_000; i++) {
			x = x * 6364136223846793005L + (x >>> 29) + i;
		}
		sink = x;
	}

	static void report() {
		SPENT_MS.forEach((name, ms) -> System.out.println(name + " " + ms));
	}
}
