//! Parses dates and times in the many formats that CI services and spreadsheets write. A time with
//! no offset is taken as UTC.

use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use regex::Regex;

/// Whether the day or the month comes first in a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// Matches a lower-case date with an optional time, in text that did not parse as ISO 8601. Groups
/// 1, 3 and 4 are the date's parts and 2 its separator, 5 to 8 are the hour, minute, second and
/// fraction, 9 is `am` or `pm`, and 10 to 12 are the offset's sign, hours and minutes.
static INFORMAL: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"([0-9]{1,4}|[a-z]{3,9})([-/. ]) *([0-9]{1,2}|[a-z]{3,9})[-/., ]+([0-9]{1,4})";
    let time = r"([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:[.,]([0-9]{1,9}))?)? ?(am|pm)?";
    let weekday = "(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?";
    let zone = "(?: ?(?:z|utc|gmt)?(?:([-+])([0-9]{2}):?([0-5][0-9]))?)";
    Regex::new(&format!("^{weekday}{date}(?:(?:,? at |[ ,t]+){time}{zone})?$"))
        .expect("a valid pattern")
});

/// Matches a time of day followed by the year, as `git log` and `date` print them.
static YEAR_AFTER_CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("( [0-9]{1,2}:[0-9:]+(?: utc| gmt)?)( [0-9]{4})").expect("a valid pattern")
});

/// Parses a date or time. Returns `None` if it is malformed, or is ambiguous as `01/02/2024` is.
pub fn parse_time(text: &str) -> Option<Timestamp> {
    match (DateOrder::DayFirst.parse(text), DateOrder::MonthFirst.parse(text)) {
        (Some(one), Some(other)) => (one == other).then_some(one),
        (one, other) => one.or(other),
    }
}

impl DateOrder {
    /// Infers whether the day or the month comes first, from a date that is valid only one way,
    /// such as `13/02/2024`.
    pub fn infer(text: &str) -> Option<Self> {
        match (Self::DayFirst.parse(text), Self::MonthFirst.parse(text)) {
            (Some(_), None) => Some(Self::DayFirst),
            (None, Some(_)) => Some(Self::MonthFirst),
            _ => None,
        }
    }

    /// Parses a date or time, using this order if the day and the month could be confused.
    pub fn parse(self, text: &str) -> Option<Timestamp> {
        let text = text.trim();
        let text = text.strip_suffix(" UTC").unwrap_or(text);
        // ISO 8601 also reads `20240102`, but a bare number is more often something else.
        if text.as_bytes().get(4) == Some(&b'-') {
            let civil = || TimeZone::UTC.to_timestamp(text.parse().ok()?).ok();
            let with_offset = || text.replace(" +", "+").replace(" -", "-").parse().ok();
            let has_offset =
                text.get("2024-01-31".len()..).is_some_and(|t| t.contains(['Z', 'z', '+', '-']));
            if let Some(time) = if has_offset { with_offset() } else { civil() } {
                return Some(time);
            }
        }
        // Newer systems put a narrow space before AM and PM.
        let text = text.to_lowercase().replace(char::is_whitespace, " ");
        self.parse_informal(&text)
            .or_else(|| self.parse_informal(&YEAR_AFTER_CLOCK.replace(&text, "$2$1")))
    }

    fn parse_informal(self, text: &str) -> Option<Timestamp> {
        let found = INFORMAL.captures(text)?;
        let part = |group: usize| found.get(group).map_or("", |part| part.as_str());
        let is_word = |group: usize| part(group).starts_with(char::is_alphabetic);
        let (year, month, day) = match self {
            _ if is_word(1) => (4, 1, 3),
            _ if part(1).len() == 4 => (1, 3, 4),
            // Dates separated by dots always put the day first.
            _ if is_word(3) || part(2) == "." => (4, 3, 1),
            Self::DayFirst => (4, 3, 1),
            Self::MonthFirst => (4, 1, 3),
        };
        let named = MONTHS.iter().zip(1..).find(|(name, _)| part(month).starts_with(*name));
        let month = named.map(|(_, number)| number).or_else(|| part(month).parse().ok())?;
        let year: i16 = part(year).parse().ok()?;
        let year = if year < 100 { year + 2000 } else { year };
        let clock = |group: usize| part(group).parse::<i8>().unwrap_or(0);
        let hour = match part(9) {
            "am" if clock(5) > 12 => return None,
            "pm" if clock(5) > 23 => return None,
            "am" => clock(5) % 12,
            "pm" => clock(5) % 12 + 12,
            _ => clock(5),
        };
        let nanoseconds = format!("{:0<9}", part(8)).parse().ok()?;
        let day = part(day).parse().ok()?;
        let civil = DateTime::new(year, month, day, hour, clock(6), clock(7), nanoseconds).ok()?;
        let east = i32::from(clock(11)) * 3600 + i32::from(clock(12)) * 60;
        let offset = Offset::from_seconds(if part(10) == "-" { -east } else { east }).ok()?;
        offset.to_timestamp(civil).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::{DateOrder, parse_time};

    #[test]
    fn usual_spellings_agree() {
        for text in [
            "2016-01-22T15:04:00Z",
            "2016-01-22T17:04:00.000+02:00",
            "2016-01-22 10:04:00 -0500",
            "2016-01-22 15:04:00 UTC",
            "2016-01-22 15:04",
            "2016/1/22 15:04:00",
            "22.01.2016 15:04",
            "22/01/16 15:04",
            "1/22/2016 3:04:00 PM",
            "Jan 22, 2016 3:04 pm",
            "22-Jan-2016 15:04",
            "1/22/16, 3:04\u{202f}PM",
            "Fri, 22 Jan 2016 15:04:00 GMT",
            "Friday, January 22, 2016 10:04 AM -05:00",
            "22.01.2016 20:34:00 +0530",
            "Fri Jan 22 16:04:00 2016 +0100",
            "Fri Jan 22 15:04:00 UTC 2016",
            "Jan 22, 2016 at 3:04 PM",
        ] {
            let parsed = parse_time(text).map(|time| time.to_string());
            assert_eq!(parsed.as_deref(), Some("2016-01-22T15:04:00Z"), "{text}");
        }
    }

    #[test]
    fn an_hour_that_contradicts_itself_is_no_time() {
        assert_eq!(["1/22/2016 15:04 AM", "1/22/2016 25:04 PM"].map(parse_time), [None; 2]);
    }

    #[test]
    fn an_ambiguous_date_is_not_guessed() {
        assert_eq!(parse_time("01/02/2024"), None);
        assert_eq!(DateOrder::infer("01/02/2024"), None);
        assert_eq!(DateOrder::infer("13/02/2024"), Some(DateOrder::DayFirst));
    }
}
