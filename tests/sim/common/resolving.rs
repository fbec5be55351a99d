//! Resolves settings without an engine, and with no time passing.

use std::path::Path;

use aztoken_settings::system::{File, IoError, System};
use aztoken_settings::{Answer, Answers, Identity, Question, Settings, resolve};

/// The identity that valid `settings` name, where `read` gives each file.
pub fn identity_of(
    settings: &Settings,
    system: &dyn System,
    read: impl Fn(&Path) -> Result<File, IoError>,
) -> Identity {
    let mut answers = Answers::default();
    loop {
        let (resolved, questions) = (resolve(settings, system, &answers), answers.take_questions());
        if questions.is_empty() {
            return resolved.expect("valid settings").identity;
        }
        for question in questions {
            let answer = match &question {
                Question::File(path) | Question::FileOrMount(path) => Answer::File(read(path)),
                Question::Exists(path) => Answer::Exists(read(path).is_ok()),
                Question::Cloud(_) => unreachable!("no identity here has a custom cloud"),
            };
            answers.insert(question, answer);
        }
    }
}
