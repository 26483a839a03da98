runner=(ctest --test-dir build --output-junit report.xml)
reports=build/report.xml
build() { cmake -S . -B build; }
list() { ctest --test-dir build -N; }
