//! The order of builds: by number where the source numbers them, else by start time, never by text.

use std::collections::BTreeMap;

use jiff::Timestamp;

#[derive(Debug, thiserror::Error)]
#[error(
    "cannot tell when build \"{build}\" ran among the others; number every build, or give each a start time"
)]
pub struct Unordered {
    pub build: String,
}

/// Takes each build's name and start. Gives the places of those that can be ordered, in order, and
/// the places of the rest.
pub fn place_builds(builds: &[(&str, Option<Timestamp>)]) -> (Vec<usize>, Vec<usize>) {
    // Numbers compare only in names of one shape: `main-7` says nothing of `pr-9`.
    let mut series: BTreeMap<String, Vec<(Vec<u128>, usize)>> = BTreeMap::new();
    for (place, (name, _)) in builds.iter().enumerate() {
        if let Some((shape, numbers)) = numbers(name) {
            series.entry(shape).or_default().push((numbers, place));
        }
    }
    // A source numbers its builds if most have one. A few names can look numbered by chance.
    let mut numbered =
        series.into_values().find(|series| 2 * series.len() > builds.len()).unwrap_or_default();
    numbered.sort_by_cached_key(|&(ref numbers, place)| {
        (numbers.clone(), builds[place].1, builds[place].0)
    });
    if are_hashes(builds.iter().map(|&(name, _)| name))
        || is_reordered_as_dates(
            numbered.iter().map(|(numbers, place)| (numbers, builds[*place].0)),
        )
    {
        numbered.clear();
    }
    let mut slots = vec![None; builds.len()];
    for (rank, &(_, place)) in numbered.iter().enumerate() {
        slots[place] = Some((rank, true));
    }

    // Any other build goes after as many numbered ones as started before it.
    let starts: Option<Vec<Timestamp>> =
        numbered.iter().map(|&(_, place)| builds[place].1).collect();
    if let Some(mut starts) = starts {
        starts.sort_unstable();
        for (slot, (_, start)) in slots.iter_mut().zip(builds).filter(|(slot, _)| slot.is_none()) {
            *slot = start.map(|start| (starts.partition_point(|&other| other <= start), false));
        }
    }
    let (mut placed, unplaced): (Vec<usize>, _) =
        (0..builds.len()).partition(|&place| slots[place].is_some() || builds.len() == 1);
    placed.sort_by_key(|&place| (slots[place], builds[place].1, builds[place].0));
    (placed, unplaced)
}

fn is_hex(word: &str) -> bool {
    const SHORTEST_HASH: usize = 7;
    word.len() >= SHORTEST_HASH && word.chars().all(|c| c.is_ascii_hexdigit())
}

fn is_hash(word: &str) -> bool {
    is_hex(word) && !word.chars().all(|c| c.is_ascii_digit())
}

/// One short hash in 27 has no letter, so in a short history most can look like numbers.
fn are_hashes<'a>(mut names: impl Iterator<Item = &'a str> + Clone) -> bool {
    let hash = names.clone().find(|name| is_hash(name));
    hash.is_some_and(|hash| names.all(|name| is_hex(name) && name.len() == hash.len()))
}

/// Whether names in numeric order could all be dates with the year last, and would then come in
/// another order. `1.2.10` and `1.2.11` need no such care: they agree as versions and as dates.
fn is_reordered_as_dates<'a>(series: impl Iterator<Item = (&'a Vec<u128>, &'a str)>) -> bool {
    let dates = series.map(|(numbers, name)| as_date(numbers, name));
    dates.collect::<Option<Vec<_>>>().is_some_and(|dates| {
        !dates.is_sorted() || !dates.is_sorted_by_key(|&(year, one, other, _)| (year, other, one))
    })
}

/// The year, the day and the month in either order, and the clock, if the year can be the third number.
pub(super) fn as_date<'a>(
    numbers: &'a [u128],
    name: &str,
) -> Option<(u128, u128, u128, &'a [u128])> {
    let &[one @ 1..=31, other @ 1..=31, year, ref clock @ ..] = numbers else { return None };
    let mut groups = name.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty());
    let is_year = groups.nth(2).is_some_and(|year| [2, 4].contains(&year.len()));
    (is_year && one.min(other) <= 12 && !name.starts_with('v')).then_some((year, one, other, clock))
}

/// A name's shape and its numbers, for `12`, `build-12`, `12-abc1234`, `1,200` or `2024-05-17_0930`.
pub(super) fn numbers(name: &str) -> Option<(String, Vec<u128>)> {
    let is_digit = |c: char| c.is_ascii_digit();
    // `push:release-2@COMMIT` says what was built, and nothing of when.
    if name.rsplit_once('@').is_some_and(|(_, commit)| is_hex(commit)) {
        return None;
    }
    let words: Vec<&str> = name.split(['-', '_', ' ']).filter(|word| !is_hash(word)).collect();
    let name = words.join("-").replace(',', "");

    let groups: Vec<&str> =
        name.split(|c| !is_digit(c)).filter(|group| !group.is_empty()).collect();
    let shape = name.replace(is_digit, "");
    // Several numbers order only a version or a date.
    if groups.is_empty()
        || groups.len() > 1 && shape.contains(|c: char| c.is_alphabetic() && !"TZv".contains(c))
    {
        return None;
    }
    Some((shape, groups.iter().map(|group| group.parse().ok()).collect::<Option<_>>()?))
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    fn place<'a>(builds: &[(&'a str, Option<i64>)]) -> (Vec<&'a str>, Vec<&'a str>) {
        let at = |second: i64| Timestamp::from_second(second).unwrap();
        let starts: Vec<_> = builds.iter().map(|&(name, second)| (name, second.map(at))).collect();
        let (placed, unplaced) = crate::history::place_builds(&starts);
        let names = |places: Vec<usize>| places.into_iter().map(|place| builds[place].0).collect();
        (names(placed), names(unplaced))
    }

    #[test]
    fn numbers_beat_times_and_text() {
        assert_eq!(place(&[("10", Some(1)), ("9", Some(2)), ("100", None)]).0, ["9", "10", "100"]);
        assert_eq!(place(&[("run-10", None), ("run-9", None)]).0, ["run-9", "run-10"]);
        for names in [
            ["999", "1,002"],
            ["9.0", "10.0"],
            ["9-fed9999", "10-abc1234"],
            ["20240105-235900", "20240106-000100"],
            ["2024-01-31", "2024-02-01"],
        ] {
            assert_eq!(place(&[(names[1], Some(1)), (names[0], Some(2))]).0, names);
        }
        let stray = [("1", Some(30)), ("2", Some(10)), ("latest", Some(40)), ("3", Some(20))];
        assert_eq!(place(&stray).0, ["1", "2", "3", "latest"]);
    }

    #[test]
    fn versions_are_not_taken_for_dates() {
        for names in [
            ["1.2.9", "1.2.10", "1.3.0"],
            ["1.2.10", "1.2.11", "1.2.12"],
            ["1.2.10", "1.2.11", "1.10.2"],
            ["v1.2.11", "v1.3.10", "v2.1.10"],
        ] {
            assert_eq!(place(&[(names[2], None), (names[0], None), (names[1], None)]).0, names);
        }
        // As dates these come the other way round, so only a start time can order them.
        assert_eq!(place(&[("1.3.24", None), ("15.2.24", None)]).0, [""; 0]);
        assert_eq!(place(&[("1.3.24", Some(2)), ("15.2.24", Some(1))]).0, ["15.2.24", "1.3.24"]);
    }

    #[test]
    fn hashes_and_mixed_series_go_by_time() {
        let hashes = [("a000001", Some(3)), ("a000002", Some(1)), ("1234567", Some(2))];
        assert_eq!(place(&hashes).0, ["a000002", "1234567", "a000001"]);
        let mostly_digits = [("1234567", Some(2)), ("9234567", Some(1)), ("abc1234", Some(3))];
        assert_eq!(place(&mostly_digits).0, ["9234567", "1234567", "abc1234"]);
        let pushes = [("push:main@0000001", Some(2)), ("push:main@0000002", Some(1))];
        assert_eq!(place(&pushes).0[0], "push:main@0000002");
        assert_eq!(place(&[("main-1", Some(2)), ("pr-2", Some(1))]).0, ["pr-2", "main-1"]);
        assert_eq!(place(&[("01-02-2024", Some(2)), ("31-01-2024", Some(1))]).0[0], "31-01-2024");
    }

    #[test]
    fn a_build_with_neither_has_no_place() {
        assert_eq!(
            place(&[("2", None), ("latest", None), ("1", None)]),
            (vec!["1", "2"], vec!["latest"])
        );
        assert_eq!(place(&[("beta", None), ("alpha", None)]), (vec![], vec!["beta", "alpha"]));
    }
}
