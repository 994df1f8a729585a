import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/**
 * Virtual threads that park in three places, and say for how long: often and briefly, seldom and
 * long, and until the JVM exits. They make garbage, so that the collector moves their frames.
 */
public final class Parked {
	static final LongAdder BRIEF_NS = new LongAdder();
	static final LongAdder LONG_NS = new LongAdder();
	static volatile long stuckSinceNs;
	static volatile byte[] garbage;

	static void park(long ns, LongAdder total) {
		long start = System.nanoTime();
		LockSupport.parkNanos(ns);
		total.add(System.nanoTime() - start);
	}

	static void briefly(int depth) {
		if (depth > 0) {
			briefly(depth - 1);
			return;
		}
		park(200_000, BRIEF_NS);
		garbage = new byte[50_000];
		Work.spin();
	}

	static void orders() {
		for (int i = 0; i < 200; i++) {
			briefly(30);
		}
	}

	static void users() {
		park(700_000_000, LONG_NS);
		for (int i = 0; i < 20; i++) {
			Work.spin();
		}
	}

	static void stuck() {
		stuckSinceNs = System.nanoTime();
		while (true) {
			LockSupport.park();
		}
	}

	public static void main(String[] args) throws InterruptedException {
		Virtual.start(Parked::stuck);
		List<Thread> threads = new ArrayList<>();
		for (int i = 0; i < 10; i++) {
			threads.add(Virtual.start(Parked::orders));
			threads.add(Virtual.start(Parked::users));
		}
		for (Thread thread : threads) {
			thread.join();
		}
		System.out.println("Parked.orders " + BRIEF_NS.sum() / 1e6);
		System.out.println("Parked.users " + LONG_NS.sum() / 1e6);
		System.out.println("Parked.stuck " + (System.nanoTime() - stuckSinceNs) / 1e6);
	}
}
