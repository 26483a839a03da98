//! Parses numbers as runners and spreadsheets print them: `1,002.934`, `1.002,934`, `0,25`.

/// The decimal separator of a number: a point or a comma. Thousands may be grouped by whichever of
/// the two it is not, by a space or by an apostrophe.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DecimalMark {
    /// A decimal point, as in `1,002.5`.
    #[default]
    Point,
    /// A decimal comma, as in `1.002,5`.
    Comma,
}

impl DecimalMark {
    /// Returns the decimal mark of `text`, if it parses with only one of the two. `1,234` is
    /// ambiguous.
    pub fn detect(text: &str) -> Option<Self> {
        match (Self::Point.parse(text), Self::Comma.parse(text)) {
            (Some(_), None) => Some(Self::Point),
            (None, Some(_)) => Some(Self::Comma),
            _ => None,
        }
    }

    /// Parses a finite number with this decimal mark. Thousands must be grouped in threes.
    pub fn parse(self, text: &str) -> Option<f64> {
        let text = text.trim();
        let (mark, other) = match self {
            Self::Point => ('.', ','),
            Self::Comma => (',', '.'),
        };
        let separates = |c: char| c == other || c == '\'' || c.is_whitespace();
        let number: f64 = if self == Self::Point && !text.contains(separates) {
            text.parse().ok()?
        } else {
            let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
            let groups: Vec<&str> = whole.split(separates).collect();
            if !are_thousands(&groups) || !text.contains(|c: char| c.is_ascii_digit()) {
                return None;
            }
            let point = if fraction.is_empty() { "" } else { "." };
            format!("{}{point}{fraction}", groups.concat()).parse().ok()?
        };
        number.is_finite().then_some(number)
    }
}

fn are_thousands(groups: &[&str]) -> bool {
    let [first, rest @ ..] = groups else { return true };
    let first = first.trim_start_matches(['-', '+']);
    let is_leading_group = (1..=3).contains(&first.len()) && !first.starts_with('0');
    rest.is_empty() || is_leading_group && rest.iter().all(|group| group.len() == 3)
}

/// Parses a number of seconds with no unit. Uses the `usual` decimal mark, unless the text parses
/// only with the other.
pub(crate) fn seconds(text: &str, usual: DecimalMark) -> Option<f64> {
    let is_plain =
        usual == DecimalMark::Point && text.bytes().all(|b| matches!(b, b'0'..=b'9' | b'.'));
    if is_plain && let Ok(seconds) = text.parse::<f64>() {
        return Some(seconds).filter(|seconds| seconds.is_finite());
    }
    let read = usual.parse(text).or_else(|| DecimalMark::detect(text)?.parse(text));
    // `abs` turns -0 into 0.
    read.filter(|&seconds| seconds >= 0.0).map(f64::abs)
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{self, Comma, Point};

    #[test]
    fn reads_each_spelling() {
        for (text, mark, number) in [
            ("1,002.934", Point, 1002.934),
            ("1.002,934", Comma, 1002.934),
            ("1 002,5", Comma, 1002.5),
            ("0,25", Comma, 0.25),
            ("0,250", Comma, 0.25),
            ("1,234,567", Point, 1_234_567.0),
            ("3.1e-05", Point, 0.000_031),
            ("3,1E-05", Comma, 0.000_031),
        ] {
            assert_eq!(DecimalMark::detect(text), Some(mark), "{text}");
            assert_eq!(mark.parse(text), Some(number), "{text}");
        }
    }

    #[test]
    fn shows_no_mark_when_both_or_neither_fit() {
        for text in ["1,234", "1.234", "12", "", "NaN", "inf", "1,2,3", ","] {
            assert_eq!(DecimalMark::detect(text), None, "{text}");
        }
        assert_eq!(Point.parse("inf"), None);
        assert_eq!(Comma.parse("1,234"), Some(1.234));
        assert_eq!(Point.parse("1,234"), Some(1234.0));
    }
}
