modules=$tools/karma/node_modules
short_frames() { sed -E '/^\s*at .*(node_modules|node:|<Jasmine>)/d'; }
karma() { "$modules/.bin/karma" start --reporters "$1" 2>&1 | short_frames; }

record karma.log karma progress,junit
# `save` would drop the property that names the browser.
cat ./*/report.xml | short_frames | sed -E -e "s|$work|/build|g" -e 's/hostname="[^"]*"/hostname="localhost"/' >"$out/karma.xml"
for reporter in dots spec mocha; do
    record "karma-$reporter.log" karma "$reporter"
done
jasmine() { "$modules/.bin/jasmine" --no-color --random=false test/cart.js 2>&1 | short_frames; }
record jasmine.log jasmine
