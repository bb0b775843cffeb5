//! The name of a reduced program, which says what it was reduced from.

const MARK: &str = "~reduced-";

/// How many characters of a digest tell one program's reductions apart.
const DIGEST_LENGTH: usize = 4;

pub fn reduced_name(program: &str, digest: &str) -> String {
    let original = reduced_from(program).unwrap_or(program);
    format!("{original}{MARK}{}", &digest[..DIGEST_LENGTH])
}

/// The original's name, if this is the name of a reduced program.
pub fn reduced_from(program: &str) -> Option<&str> {
    let (start, digest) = program.split_at_checked(program.len().checked_sub(DIGEST_LENGTH)?)?;
    if !digest.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }

    start.strip_suffix(MARK)
}
