// A loop that is compiled, with null checks that the JVM makes by faults.
public class Hot {
    public static void main(String[] arguments) {
        long sum = 0;
        int[] some = new int[3];
        for (int i = 0; i < 20000000; i++) {
            try {
                sum = sum * 31 + (i % 5000000 == 4999999 ? null : some).length;
            } catch (NullPointerException expected) {
                sum++;
            }
        }
        System.out.println(sum);
    }
}
