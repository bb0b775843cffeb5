//! When a run was made, in the four bytes that the index can spare for it.

use jiff::{Timestamp, civil::Date, tz::TimeZone};
use std::{fmt, num::NonZeroU32};

const SECONDS_IN_A_DAY: u32 = 24 * 3600;

/// A time to the second, from 1970 to 2106.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunTime {
    seconds: NonZeroU32,
}

impl RunTime {
    /// `seconds` are since 1970.
    pub fn new(seconds: i64) -> Option<Self> {
        let seconds = NonZeroU32::new(seconds.try_into().ok()?)?;
        Some(Self { seconds })
    }

    pub fn seconds(self) -> u32 {
        self.seconds.get()
    }

    /// The number of its day, in UTC.
    pub fn day(self) -> u32 {
        self.seconds.get() / SECONDS_IN_A_DAY
    }

    /// In UTC.
    fn date(self) -> Date {
        TimeZone::UTC.to_datetime(self.timestamp()).date()
    }

    fn timestamp(self) -> Timestamp {
        Timestamp::from_second(self.seconds.get().into()).expect("a time before 2106")
    }
}

/// RFC 3339, or with `#` only the date.
impl fmt::Display for RunTime {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if f.alternate() {
            write!(f, "{}", self.date())
        } else {
            write!(f, "{}", self.timestamp())
        }
    }
}

impl serde::Serialize for RunTime {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
