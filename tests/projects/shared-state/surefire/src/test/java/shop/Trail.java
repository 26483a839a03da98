package shop;

import java.io.FileWriter;
import java.io.IOException;

class Trail {
    static void trace(String name) throws IOException {
        try (FileWriter file = new FileWriter(System.getenv("TRACE"), true)) {
            file.write(name + "\n");
        }
        if (name.equals("fails")) throw new AssertionError();
    }
}
