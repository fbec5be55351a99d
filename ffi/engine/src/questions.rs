//! Gets the files and clouds that resolving asks for.

use aztoken_settings::{Answer, Answers, Question, Result};

use crate::link::Link;
use crate::work::{FileRule, Outcome, Work, unexpected};
use crate::{custom_cloud, io};

/// Calls `attempt` until it has no question left, such as [`aztoken_settings::resolve`].
///
/// The questions wait in no queue, so a file that blocks holds up only the caller who named it.
pub async fn answer_questions<T>(
    link: &Link,
    attempt: impl Fn(&Answers) -> Result<T>,
) -> Result<T> {
    answer_questions_from(link, &mut Vec::new(), attempt).await
}

/// The same, but it takes the answers in `transcript` first, and adds the others to it. So with an
/// earlier call's transcript it gets that call's result, whatever the files hold by now.
pub async fn answer_questions_from<T>(
    link: &Link,
    transcript: &mut Vec<Answer>,
    attempt: impl Fn(&Answers) -> Result<T>,
) -> Result<T> {
    let (mut answers, mut count) = (Answers::default(), 0);
    loop {
        let questions = {
            let result = attempt(&answers);
            let questions = answers.take_questions();
            if questions.is_empty() {
                return result;
            }
            questions
        };
        for question in questions {
            if count == transcript.len() {
                transcript.push(answer(link, &question).await);
            }
            answers.insert(question, transcript[count].clone());
            count += 1;
        }
    }
}

async fn answer(link: &Link, question: &Question) -> Answer {
    match question {
        Question::File(path) => Answer::File(io::read(link, path, FileRule::Any).await),
        Question::FileOrMount(path) => {
            match link.perform(Work::ReadFileOrDirectory(path.clone())).await {
                Ok(Outcome::File(file)) => Answer::File(Ok(file)),
                Ok(Outcome::Files(files)) => Answer::Mount(files),
                other => Answer::File(Err(other.err().unwrap_or_else(unexpected).into())),
            }
        }
        Question::Exists(path) => Answer::Exists(io::exists(link, path).await),
        Question::Cloud(query) => Answer::Cloud(custom_cloud::load(link, query).await),
    }
}
