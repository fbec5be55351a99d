//! The steps that involve neither HTTP nor a file, through a source that takes each in turn.

use std::vec::Vec;

use super::*;
use crate::reply::Expiry;

fn tour(cx: &mut Context<'_>, event: Event) -> Outcome<Pending> {
    cx.progress.stage += 1;
    Ok(match (cx.progress.stage, event) {
        (1, _) => {
            let [arguments, variables] = cx.copy_in([b"mint\0a b\0", b"K=v=w\0"])?;
            Pending::Run { arguments, variables }
        }
        (2, Event::Exit { success: true, output }) => Pending::Sign(Signature::Ps256, output),
        (3, Event::Bytes(signature)) => {
            cx.keep(signature);
            let [url, user_code] = cx.copy_in([b"https://example.test", b"CODE"])?;
            Pending::Prompt { url, user_code }
        }
        _ => {
            let expiry = Expiry { in_millis: Some(60_000), ..Expiry::default() };
            cx.finish(Span::at(0, cx.progress.kept), expiry, None)?
        }
    })
}

#[test]
fn programs_signatures_and_prompts_pass_through_the_buffer() {
    let now = Now::new(Uptime::ZERO, None);
    let mut buffer = [0; 64];
    let progress = Progress::new(Uptime::from_millis(1000), [0; 16]);
    let tour = source_from(tour);
    let mut flow = Flow::new(&tour, TokenRequest::new(&["s"]), &mut buffer, progress);

    let Step::Run(program) = flow.poll(now) else { panic!("no program") };
    assert_eq!(program.arguments().collect::<Vec<_>>(), ["mint", "a b"]);
    assert_eq!(program.variables().collect::<Vec<_>>(), [("K", "v=w")]);
    assert!(flow.handle(Answer::Bytes(b"not an exit"), now).is_err());
    flow.handle(Answer::Exit { success: true, stdout: b"input", stderr: b"noise" }, now).unwrap();

    assert!(matches!(flow.poll(now), Step::Sign(Signature::Ps256, b"input")));
    flow.handle(Answer::Bytes(b"signed"), now).unwrap();

    assert!(matches!(flow.poll(now), Step::Prompt(Prompt { user_code: "CODE", .. })));
    flow.handle(Answer::Bytes(b""), now).unwrap();

    assert!(matches!(flow.poll(now), Step::Done(Token { value: "signed", .. })));
}
