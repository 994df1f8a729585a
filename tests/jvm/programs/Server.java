import java.io.BufferedReader;
import java.io.InputStreamReader;
import tokay.Label;
import tokay.Tokay;

/** Works on an old thread for each line that it reads, and answers with the line. */
public final class Server {
	static void serve() {
		try (BufferedReader in = new BufferedReader(new InputStreamReader(System.in))) {
			Tokay.mark("too early");
			Work.repeat("warm", 50, Work::spin);
			System.out.println("ready");
			for (String line; (line = in.readLine()) != null;) {
				try (Label label = Tokay.label(line)) {
					Work.repeat(line, 300, Work::spin);
				}
				System.out.println(line);
			}
		} catch (java.io.IOException e) {
			throw new IllegalStateException(e);
		}
	}

	public static void main(String[] args) throws InterruptedException {
		Thread thread = new Thread(Server::serve, "a thread that is older than the recording");
		thread.start();
		thread.join();
	}
}
