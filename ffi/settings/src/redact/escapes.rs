//! Finds a secret that a shell, a URL, a form, JSON or Python's `repr` has escaped.
//!
//! Each of them escapes its own choice of characters, so each character is matched by itself.

use std::collections::HashMap;

/// `text` with `mark` in place of each spelling of `secret`.
pub(super) fn replace(text: &str, secret: &str, mark: &str) -> String {
    let mut never_escaped = secret.split(|letter: char| !letter.is_ascii_alphanumeric());
    if secret.is_empty() || !never_escaped.all(|run| text.contains(run)) {
        return text.to_owned();
    }
    let escapable = secret.chars().filter(|letter| !letter.is_ascii_alphanumeric());
    let escapes = escapable.map(|letter| (letter, escapes(letter))).collect();
    let (mut replaced, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        if let Some(after) = strip_secret(rest, secret, &escapes) {
            replaced.push_str(mark);
            rest = after;
        } else {
            replaced.push(first);
            rest = &rest[first.len_utf8()..];
        }
    }
    replaced
}

/// What follows the longest spelling of `secret` at the start of `text`.
fn strip_secret<'a>(
    text: &'a str,
    secret: &str,
    escapes: &HashMap<char, Vec<String>>,
) -> Option<&'a str> {
    // There can be several, since `\\` is one backslash or two.
    let mut rests = vec![text];
    for letter in secret.chars() {
        let strip_letter = |rest: &'a str| {
            let escaped = escapes.get(&letter).into_iter().flatten().filter_map(move |escape| {
                let (start, after) = rest.split_at_checked(escape.len())?;
                start.eq_ignore_ascii_case(escape).then_some(after)
            });
            escaped.chain(rest.strip_prefix(letter))
        };
        rests = rests.into_iter().flat_map(strip_letter).collect();
        rests.sort_unstable_by_key(|rest| rest.len());
        rests.dedup_by_key(|rest| rest.len());
        rests.first()?;
    }
    rests.first().copied()
}

fn escapes(letter: char) -> Vec<String> {
    let (bytes, mut units) = (letter.to_string().into_bytes(), [0; 2]);
    let each_byte = |escape: fn(&u8) -> String| bytes.iter().map(escape).collect();
    let mut all = vec![
        format!("\\{letter}"),
        format!("\\x{:02x}", u32::from(letter)),
        letter.encode_utf16(&mut units).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
        each_byte(|byte| format!("%{byte:02x}")),
        each_byte(|byte| format!("\\x{byte:02x}")),
        each_byte(|byte| format!("\\{byte:03o}")),
    ];
    let special: &[&str] = match letter {
        '\'' => &[r"'\''", r#"'"'"'"#],
        ' ' => &["+"],
        '\n' => &[r"\n"],
        '\r' => &[r"\r"],
        '\t' => &[r"\t"],
        _ => &[],
    };
    all.extend(special.iter().map(|&escape| escape.to_owned()));
    all
}
