import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;

/**
 * Splits off a leading و and ال, and breaks a word up at anything but an Arabic letter, as Farasa does.
 * With STAND_IN_LINES set, it dies after answering that many lines.
 */
public class StandIn {
    public static void main(String[] arguments) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        PrintStream out = new PrintStream(System.out, true, "UTF-8");
        int left = Integer.parseInt(System.getenv().getOrDefault("STAND_IN_LINES", "-1"));
        for (String line; (line = in.readLine()) != null && left-- != 0; ) {
            line = line.replaceAll("([^ء-غف-ي ]+)", " $1 ").trim();
            out.println(line.replaceAll("(^| )و(?=\\S\\S)", "$1و+").replaceAll("(^| |\\+)ال(?=\\S\\S)", "$1ال+"));
        }
    }
}
