import java.util.concurrent.locks.ReentrantLock;

/** Threads that wait for a monitor, a lock and a notification, and say for how long. */
public final class Locks {
	static final class Ledger {}

	static final class Bell {}

	static final Ledger LEDGER = new Ledger();
	static final Bell BELL = new Bell();
	static final ReentrantLock LOCK = new ReentrantLock();

	static void entersMonitor() {
		synchronized (LEDGER) {
			Work.sink++;
		}
	}

	static void takesLock() {
		LOCK.lock();
		LOCK.unlock();
	}

	static void awaitsBell() throws InterruptedException {
		synchronized (BELL) {
			BELL.wait();
		}
	}

	/** Returns well after the new thread has begun to wait, so that loading classes is a small part. */
	static Thread keepWaiting(String name, Thread.State state, Waits.Body body) throws Exception {
		Thread waiter = Waits.start(name, state, () -> {
			long start = System.nanoTime();
			body.run();
			long end = System.nanoTime();
			System.out.println(name + " " + (end - start) / 1e6);
		});
		Thread.sleep(600);
		return waiter;
	}

	static Thread holdsMonitor() throws Exception {
		synchronized (LEDGER) {
			return keepWaiting("entersMonitor", Thread.State.BLOCKED, Locks::entersMonitor);
		}
	}

	static Thread holdsLock() throws Exception {
		LOCK.lock();
		try {
			return keepWaiting("takesLock", Thread.State.WAITING, Locks::takesLock);
		} finally {
			LOCK.unlock();
		}
	}

	static Thread ringsBell() throws Exception {
		Thread waiter = keepWaiting("awaitsBell", Thread.State.WAITING, Locks::awaitsBell);
		synchronized (BELL) {
			BELL.notify();
		}
		return waiter;
	}

	public static void main(String[] args) throws Exception {
		holdsMonitor().join();
		holdsLock().join();
		ringsBell().join();
	}
}
