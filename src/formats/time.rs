//! The usual spellings of a date.

use jiff::{Timestamp, civil::DateTime, fmt::rfc2822};

/// RFC 3339 in UTC, or without a zone if the text names none. None if it is unknown or ambiguous, like `01/02/2026`.
pub fn normalise(text: &str) -> Option<String> {
    let text = text.trim();
    if let Ok(number) = text.parse::<f64>()
        && number > 1e8
    {
        let seconds = if number > 1e11 {
            number / 1000.0
        } else {
            number
        };
        return Some(Timestamp::from_second(seconds as i64).ok()?.to_string());
    }
    let iso = text
        .replace('/', "-")
        .replace(" UTC", "Z")
        .replace(" +", "+")
        .replace(" -", "-");
    if let Ok(instant) = iso
        .parse::<Timestamp>()
        .or_else(|_| rfc2822::parse(text).map(|zoned| zoned.timestamp()))
    {
        return Some(format!("{instant:.0}"));
    }
    if let Ok(local) = iso.parse::<DateTime>() {
        return Some(format!("{local:.0}"));
    }
    // What `date` prints. Zone abbreviations other than UTC are ambiguous, so they stay as they are.
    let zone = crate::text::regex!(r" (?:UTC|GMT|[A-Z]{1,3}T)\b").find(text);
    let rest = crate::text::one_line(&text.replacen(zone.map_or("", |zone| zone.as_str()), "", 1));
    let layouts = [
        "%a %b %d %H:%M:%S %Y",
        "%a %b %d %I:%M:%S %p %Y",
        "%a %d %b %Y %I:%M:%S %p",
        "%a %d %b %Y %H:%M:%S",
    ];
    let local = layouts
        .iter()
        .find_map(|layout| DateTime::strptime(layout, &rest).ok())?;
    let zone = zone.map_or("", |zone| {
        if matches!(zone.as_str(), " UTC" | " GMT") {
            "Z"
        } else {
            zone.as_str()
        }
    });
    Some(format!("{local}{zone}"))
}
