reports=out/reports coverage=out/coverage
measure() {
    mkdir -p "$reports" "$coverage"
    # Debian's JaCoCo reads no class newer than Java 14's.
    javac --release 11 -d out/main src/main/java/shop/*.java
    javac --release 11 -d out/test -cp out/main:/usr/share/java/junit4.jar src/test/java/shop/*.java
    for source in src/test/java/shop/*.java; do
        ant -quiet "-Dtest=shop.$(basename "$source" .java)"
    done
}
