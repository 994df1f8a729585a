import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;

/** Allocates in three places, keeps what one of them makes, and says how many bytes each took. */
public final class Allocations {
	static final class Order {
		Order next;
		long a, b, c, d, e, f;
	}

	static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
	static Order kept;
	static volatile Object garbage;

	static void leak() {
		for (int i = 0; i < 1_000_000; i++) {
			Order order = new Order();
			order.next = kept;
			kept = order;
		}
	}

	static void churn() {
		for (int i = 0; i < 200_000; i++) {
			garbage = new byte[1000];
		}
	}

	/** It runs last, so most of its garbage is still in the heap when the JVM exits. */
	static void litter() {
		for (int i = 0; i < 60; i++) {
			garbage = new String[250_000];
		}
		garbage = null;
	}

	static void measure(String name, Runnable work) {
		long before = THREADS.getCurrentThreadAllocatedBytes();
		work.run();
		System.out.println(name + " " + (THREADS.getCurrentThreadAllocatedBytes() - before));
	}

	public static void main(String[] args) {
		measure("Allocations.leak", Allocations::leak);
		measure("Allocations.churn", Allocations::churn);
		measure("Allocations.litter", Allocations::litter);
	}
}
