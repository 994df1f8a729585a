import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

/** Two threads take a monitor and a lock in opposite orders. It ends when its input does. */
public final class Deadlock {
	static final class Account {}

	static final Account ACCOUNT = new Account();
	static final ReentrantLock LOCK = new ReentrantLock();
	static final CountDownLatch BOTH = new CountDownLatch(2);

	static void debit() throws InterruptedException {
		synchronized (ACCOUNT) {
			BOTH.countDown();
			BOTH.await();
			LOCK.lock();
		}
	}

	static void credit() throws InterruptedException {
		LOCK.lock();
		BOTH.countDown();
		BOTH.await();
		synchronized (ACCOUNT) {
			Work.sink++;
		}
	}

	public static void main(String[] args) throws Exception {
		Waits.start("left", Thread.State.WAITING, Deadlock::debit);
		Waits.start("right", Thread.State.BLOCKED, Deadlock::credit);
		System.out.println("stuck");
		System.in.read();
		System.exit(0);
	}
}
