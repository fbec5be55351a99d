//! Suggestions for a misspelt name.

/// The candidate that `typed` is most likely a misspelling of: at most two edits away.
pub fn nearest<'a>(typed: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    closest(typed, candidates).filter(|(edits, _)| *edits <= 2).map(|(_, candidate)| candidate)
}

/// The candidate that is the fewest edits from `typed`, and how many that is.
pub fn closest<'a>(
    typed: &str,
    candidates: impl Iterator<Item = &'a str>,
) -> Option<(usize, &'a str)> {
    let letters = |text: &str| -> String {
        let letters = text.chars().filter(char::is_ascii_alphanumeric);
        letters.map(|letter| letter.to_ascii_lowercase()).take(64).collect()
    };
    let typed = letters(typed);
    candidates.map(|it| (strsim::levenshtein(&typed, &letters(it)), it)).min()
}
