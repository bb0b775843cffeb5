//! The order of a compiler's releases.

use std::cmp::Ordering;

const PRE_RELEASE_TAGS: [&str; 4] = ["rc", "alpha", "beta", "pre"];

/// Orders releases as versions: 9.5 is before 12.2, 13 equals 13.0.0, and 13.1-rc1 is before 13.1.
pub fn compare_releases(a: &str, b: &str) -> Ordering {
    Release::parse(a).cmp(&Release::parse(b))
}

/// Vendors spell their releases in many ways, but all of them have a number.
pub fn may_be_release(text: &str) -> bool {
    text.contains(|letter: char| letter.is_ascii_digit())
}

/// The fields are compared in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Release {
    /// Without trailing zeros.
    numbers: Vec<u64>,
    is_final: bool,
    /// What follows the numbers, or all of the text if it has none.
    suffix: String,
}

impl Release {
    fn parse(text: &str) -> Self {
        let text = text.trim().to_lowercase();
        let Some(start) = text.find(|c: char| c.is_ascii_digit()) else {
            return Self {
                numbers: Vec::new(),
                is_final: true,
                suffix: text,
            };
        };

        let rest = &text[start..];
        let end = rest.find(|c: char| !c.is_ascii_digit() && c != '.');
        let (dotted, suffix) = rest.split_at(end.unwrap_or(rest.len()));

        let mut numbers: Vec<u64> = dotted.split('.').flat_map(str::parse).collect();
        while numbers.last() == Some(&0) {
            numbers.pop();
        }

        let is_pre_release = PRE_RELEASE_TAGS.iter().any(|tag| suffix.contains(tag));
        Self {
            numbers,
            is_final: !is_pre_release,
            suffix: suffix.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_sort_as_versions() {
        let sorted = [
            "unknown", "9.5.0", "12.2.0", "13.1-rc1", "13.1", "v13.2", "25.9", "25.11",
        ];
        for pair in sorted.windows(2) {
            assert!(compare_releases(pair[0], pair[1]).is_lt(), "{pair:?}");
        }

        assert!(compare_releases("13", "13.0.0").is_eq());
    }
}
