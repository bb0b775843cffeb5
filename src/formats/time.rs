//! Reads the usual spellings of a date.

use crate::text;
use jiff::{Timestamp, civil::DateTime, fmt::rfc2822};
use regex::regex;

/// A number above this is seconds since 1970, and one above the next is milliseconds.
const EARLIEST_SECONDS: f64 = 1e8;
const EARLIEST_MILLISECONDS: f64 = 1e11;

/// What `date` prints in common locales, without the zone.
const DATE_LAYOUTS: [&str; 4] = [
    "%a %b %d %H:%M:%S %Y",
    "%a %b %d %I:%M:%S %p %Y",
    "%a %d %b %Y %I:%M:%S %p",
    "%a %d %b %Y %H:%M:%S",
];

/// RFC 3339 in UTC, or without a zone if the text names none.
///
/// None if the spelling is unknown, or is ambiguous like `01/02/2026`.
pub fn normalise_time(time: &str) -> Option<String> {
    let time = time.trim();
    if let Ok(number) = time.parse::<f64>()
        && number > EARLIEST_SECONDS
    {
        return from_epoch(number);
    }

    let iso = time
        .replace('/', "-")
        .replace(" UTC", "Z")
        .replace(" +", "+")
        .replace(" -", "-");
    if let Ok(instant) = iso.parse::<Timestamp>() {
        Some(format!("{instant:.0}"))
    } else if let Ok(zoned) = rfc2822::parse(time) {
        Some(format!("{:.0}", zoned.timestamp()))
    } else if let Ok(local) = iso.parse::<DateTime>() {
        Some(format!("{local:.0}"))
    } else {
        from_date_command(time)
    }
}

fn from_epoch(number: f64) -> Option<String> {
    let seconds = if number > EARLIEST_MILLISECONDS {
        number / 1000.0
    } else {
        number
    };
    Some(Timestamp::from_second(seconds as i64).ok()?.to_string())
}

fn from_date_command(time: &str) -> Option<String> {
    let zone = regex!(r" (?:UTC|GMT|[A-Z]{1,3}T)\b")
        .find(time)
        .map_or("", |zone| zone.as_str());
    let rest = text::one_line(&time.replacen(zone, "", 1));
    let local = DATE_LAYOUTS
        .iter()
        .find_map(|layout| DateTime::strptime(layout, &rest).ok())?;

    // Other zones' abbreviations are ambiguous, so they stay as they are.
    match zone {
        " UTC" | " GMT" => Some(format!("{local}Z")),
        zone => Some(format!("{local}{zone}")),
    }
}
