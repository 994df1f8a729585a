import java.nio.channels.Selector;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.locks.LockSupport;
import tokay.Label;
import tokay.Tokay;

/** A thread in each kind of wait, for half a second after all have begun it. */
public final class Waits {
	interface Body {
		void run() throws Exception;
	}

	static final class Door {}

	static final Door DOOR = new Door();
	static byte[] garbage;

	static void parks() {
		try (Label label = Tokay.label("waiting for mail")) {
			while (true) {
				LockSupport.park();
			}
		}
	}

	static void waits() throws InterruptedException {
		Object bell = new Object();
		synchronized (bell) {
			bell.wait();
		}
	}

	static void sleeps() throws InterruptedException {
		Thread.sleep(Long.MAX_VALUE);
	}

	static void enters() {
		synchronized (DOOR) {
			Work.sink++;
		}
	}

	static void selects() throws Exception {
		Selector selector = Selector.open();
		while (true) {
			selector.select();
		}
	}

	static Thread start(String name, Thread.State state, Body body) throws InterruptedException {
		Thread thread = new Thread(() -> {
			try {
				body.run();
			} catch (Exception e) {
				throw new IllegalStateException(e);
			}
		}, name);
		thread.start();
		while (thread.getState() != state) {
			Thread.sleep(1);
		}
		return thread;
	}

	public static void main(String[] args) throws Exception {
		for (ExecutorService pool : new ExecutorService[] {Executors.newFixedThreadPool(1), new ForkJoinPool(1)}) {
			pool.submit(() -> {}).get();
		}
		start("parker", Thread.State.WAITING, Waits::parks);
		start("waiter", Thread.State.WAITING, Waits::waits);
		start("sleeper", Thread.State.TIMED_WAITING, Waits::sleeps);
		start("selector", Thread.State.RUNNABLE, Waits::selects);
		Thread enterer;
		synchronized (DOOR) {
			enterer = start("enterer", Thread.State.BLOCKED, Waits::enters);
			garbage = new byte[50 << 20];
			Thread.sleep(500);
			garbage = null;
			System.gc();
		}
		enterer.join();
		System.exit(0);
	}
}
