import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import tokay.Label;
import tokay.Span;
import tokay.Tokay;

/**
 * Two pools and the main thread, with a known split of time. On a crowded CPU, ticks can miss a
 * thread for some tens of milliseconds, so each task is many times as long as that. The argument is
 * a unit of time in milliseconds.
 */
public final class Split {
	static long unitMs;

	static void parse() {
		try (Span span = Tokay.span("request", "Web", Thread.currentThread().getName())) {
			Work.repeat("Split.parse", 4 * unitMs, Work::spin);
		}
	}

	static void render() {
		Tokay.mark("frame", null, Thread.currentThread().getName());
		Work.repeat("Split.render", 3 * unitMs, Work::spin);
	}

	static long hot(long x) {
		x = x * x + (x >>> 7);
		x = x * x + (x >>> 11);
		return x * x + 1;
	}

	static void loop() {
		long x = Work.sink;
		for (int i = 0; i < 20_000; i++) {
			x = hot(x);
		}
		Work.sink = x;
	}

	static void compute() {
		try (Label label = Tokay.label("computing")) {
			Work.repeat("Split.compute", 6 * unitMs, Split::loop);
		}
	}

	/** Each task waits until both have begun, so that each gets a thread. */
	static List<Future<?>> twice(ExecutorService pool, Runnable task) {
		CountDownLatch begun = new CountDownLatch(2);
		List<Future<?>> tasks = new ArrayList<>();
		for (int i = 0; i < 2; i++) {
			tasks.add(pool.submit(() -> {
				begun.countDown();
				begun.await();
				task.run();
				return null;
			}));
		}
		return tasks;
	}

	public static void main(String[] args) throws Exception {
		unitMs = Long.parseLong(args[0]);
		Tokay.counter("queue", 7);
		Work.cpuNs();
		List<Future<?>> tasks = twice(Executors.newFixedThreadPool(2), Split::parse);
		tasks.addAll(twice(new ForkJoinPool(2), Split::render));
		for (Future<?> task : tasks) {
			task.get();
		}
		compute();
		Work.report();
		System.exit(0);
	}
}
