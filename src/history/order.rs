//! The order of builds: by number where the source numbers them, else by start time, never by text.

use std::collections::BTreeMap;

use failfirst_extractors::number::DecimalMark;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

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
    // Numbers compare only under one label: `main-7` says nothing of `pr-9`.
    let mut series: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (place, (name, _)) in builds.iter().enumerate() {
        if let Some((label, _)) = number(name) {
            series.entry(label).or_default().push(place);
        }
    }
    let mut numbered = series.into_values().max_by_key(Vec::len).unwrap_or_default();
    let time = |place: usize| date(builds[place].0).or(builds[place].1);
    let mut timed: Vec<usize> = (0..builds.len()).filter(|&place| time(place).is_some()).collect();

    let placed = if builds.len() == 1 {
        vec![0]
    } else if numbered.len() >= timed.len() {
        numbered
            .sort_by_cached_key(|&place| (number(builds[place].0), time(place), builds[place].0));
        numbered
    } else {
        timed.sort_by_cached_key(|&place| (time(place), builds[place].1, builds[place].0));
        timed
    };
    let mut is_placed = vec![false; builds.len()];
    placed.iter().for_each(|&place| is_placed[place] = true);
    (placed, (0..builds.len()).filter(|&place| !is_placed[place]).collect())
}

/// The label and number of `12`, `#12` or `build-12`, or of a spreadsheet's `12.0` or `1,200`.
fn number(name: &str) -> Option<(&str, u128)> {
    const SHORTEST_HASH: usize = 7;
    let spelled =
        DecimalMark::Point.parse(name).filter(|n| name.contains(['.', ',']) && n.fract() == 0.0);
    if let Some(whole) = spelled {
        return Some(("", whole as u128));
    }
    let label = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_hash = name.len() >= SHORTEST_HASH && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_hash && !label.is_empty() {
        return None;
    }
    Some((label, name[label.len()..].parse().ok()?))
}

/// The time that a name such as `2024-05-17` stands for.
fn date(name: &str) -> Option<Timestamp> {
    let civil = name.contains('-').then(|| name.parse::<DateTime>().ok())??;
    TimeZone::UTC.to_timestamp(civil).ok()
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    fn place<'a>(builds: &[(&'a str, Option<i64>)]) -> (Vec<&'a str>, Vec<&'a str>) {
        let at = |second: i64| Timestamp::from_second(second).unwrap();
        let starts: Vec<_> = builds.iter().map(|&(name, second)| (name, second.map(at))).collect();
        let (placed, unplaced) = super::place_builds(&starts);
        let names = |places: Vec<usize>| places.into_iter().map(|place| builds[place].0).collect();
        (names(placed), names(unplaced))
    }

    #[test]
    fn numbers_beat_times_and_text() {
        assert_eq!(place(&[("10", Some(1)), ("9", Some(2)), ("100", None)]).0, ["9", "10", "100"]);
        assert_eq!(place(&[("run-10", None), ("run-9", None)]).0, ["run-9", "run-10"]);
        assert_eq!(place(&[("1,002", Some(1)), ("999.0", Some(2))]).0, ["999.0", "1,002"]);
    }

    #[test]
    fn hashes_and_mixed_series_go_by_time() {
        let hashes = [("a000001", Some(3)), ("a000002", Some(1)), ("1234567", Some(2))];
        assert_eq!(place(&hashes).0, ["a000002", "1234567", "a000001"]);
        assert_eq!(place(&[("main-1", Some(2)), ("pr-2", Some(1))]).0, ["pr-2", "main-1"]);
        assert_eq!(place(&[("2024-02-01", None), ("2024-01-31", None)]).0[0], "2024-01-31");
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
