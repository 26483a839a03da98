#!/usr/bin/env bash
# Makes sample/ by running Maven on ledger/: 40 builds of 3 variants, with faults edited in and out.
# Needs Debian 12's maven, libsurefire-java, libmaven-compiler-plugin-java,
# libmaven-resources-plugin-java and junit4. Uses no network.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -rL /usr/share/maven-repo "$work/repository" 2>/dev/null || true # Debian leaves dangling links there.

declare -A variants=(
    [english]="-Duser.language=en -Duser.timezone=UTC -Dfile.encoding=UTF-8"
    [turkish]="-Duser.language=tr -Duser.timezone=Europe/Istanbul -Dfile.encoding=UTF-8"
    [tokyo-latin1]="-Duser.language=en -Duser.timezone=Asia/Tokyo -Dfile.encoding=ISO-8859-1"
)

# fault "BUILDS" CLASS OLD NEW: in those builds, the class has NEW in place of OLD.
fault() {
    [[ " $1 " == *" $build "* ]] || return 0
    local file=src/main/java/ledger/$2.java text
    text=$(<"$file")
    [[ $text == *"$3"* ]]
    printf '%s\n' "${text/"$3"/"$4"}" >"$file"
}
added_in() { ((build >= $1)) || rm "src/test/java/ledger/$2.java"; }

for build in $(seq 40); do
    rm -rf "$work/ledger"
    cp -r "$here/ledger" "$work"
    cd "$work/ledger"
    fault "3 4 5 17 18 33 34" Money 'Math.round(cents * percent / 100.0)' 'cents * percent / 100'
    fault "12 13" Money 'shares[0] += cents % parts;' ''
    fault "27" Book 'cents <= 0' 'cents < 0'
    fault "21" Book 'Long::sum' 'Long::total' # does not compile
    # These fail only in Turkish.
    fault "7 8 9 10 24 25 26 38 39" Text 'toUpperCase(Locale.ROOT)' 'toUpperCase()'
    fault "30 31" Text 'format(Locale.ROOT, ' 'format('
    # These fail only in Tokyo, or only in Latin-1.
    fault "14 15 16 35 36 37" Text 'ZoneOffset.UTC' 'ZoneId.systemDefault()'
    fault "22 23 24" Text 'getBytes(StandardCharsets.UTF_8)' 'getBytes()'
    added_in 11 OverdraftTest
    added_in 20 YearEndTest

    for variant in "${!variants[@]}"; do
        job=$work/sample/$build/$variant
        mkdir -p "$job"
        { MAVEN_OPTS=${variants[$variant]} mvn --offline --batch-mode "-Dmaven.repo.local=$work/repository" test 2>&1 || true; } |
            sed "s|$work|/build|g" | gzip -9n >"$job/maven.log.gz"
    done
done

rm -rf "$here/sample"
mv "$work/sample" "$here/sample"
