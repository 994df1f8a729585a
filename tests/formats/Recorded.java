// Records itself with JFR, in several chunks: deep stacks, a lambda, a collection, and waits.
import java.nio.file.Path;
import java.time.Duration;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Recording;

public class Recorded {
    @Name("example.Step")
    static class Step extends Event {
        String message;
    }

    static volatile long sink;

    static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
            return;
        }
        for (int i = 0; i < 30_000_000; i++) {
            sink += i;
        }
    }

    static void step(int number) throws InterruptedException {
        Step step = new Step();
        step.message = "step " + number;
        step.begin();
        Thread worker = new Thread(() -> descend(number * 80), "W\u00f6rker \ud83d\ude00");
        worker.start();
        worker.join();
        Thread.sleep(2);
        System.gc();
        step.commit();
    }

    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording()) {
            recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(5));
            recording.enable("jdk.GarbageCollection");
            recording.enable("jdk.ThreadSleep");
            recording.enable("jdk.JavaMonitorWait");
            recording.start();
            step(0);
            // Starting a recording starts a chunk.
            try (Recording another = new Recording()) {
                another.start();
                step(1);
            }
            recording.dump(Path.of(args[0]));
        }
    }
}
