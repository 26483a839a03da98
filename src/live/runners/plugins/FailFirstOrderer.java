package failfirst;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.ClassOrderer;
import org.junit.jupiter.api.ClassOrdererContext;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.MethodOrdererContext;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * Written by failfirst. Orders tests by the file that the property {@code failfirst.order} names,
 * which has one class or {@code Class#method} on each line. Tests not in the file come first.
 */
public final class FailFirstOrderer implements ClassOrderer, MethodOrderer {
    private static final Map<String, Integer> RANKS = readRanks();

    @Override
    public void orderClasses(ClassOrdererContext context) {
        context.getClassDescriptors().sort(Comparator.comparingInt(
                each -> rank(topName(each.getTestClass()))));
    }

    @Override
    public void orderMethods(MethodOrdererContext context) {
        String prefix = topName(context.getTestClass()) + "#";
        context.getMethodDescriptors().sort(Comparator.comparingInt(
                each -> rank(prefix + each.getMethod().getName())));
    }

    /** Keeps parallel runs possible. By default, an orderer forces tests onto one thread. */
    @Override
    public Optional<ExecutionMode> getDefaultExecutionMode() {
        return Optional.empty();
    }

    private static int rank(String name) {
        return RANKS.getOrDefault(name, -1);
    }

    private static String topName(Class<?> type) {
        return type.getName().split("\\$", 2)[0];
    }

    private static Map<String, Integer> readRanks() {
        Map<String, Integer> ranks = new HashMap<>();
        try {
            for (String line : Files.readAllLines(Paths.get(System.getProperty("failfirst.order", "")))) {
                ranks.putIfAbsent(line.split("#", 2)[0], ranks.size());
                ranks.putIfAbsent(line, ranks.size());
            }
        } catch (IOException error) {
            System.err.println("failfirst: the tests keep their usual order: " + error);
        }
        return ranks;
    }
}
