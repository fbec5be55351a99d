//! What the C library's tests cannot reach of the bindings' queue.

use std::future::{pending, ready};
use std::sync::mpsc;
use std::time::Duration;

use aztoken::ErrorKind;
use aztoken::binding::{Event, Queue};

const NOW: Option<Duration> = Some(Duration::ZERO);

#[test]
fn pushed_events_and_results_keep_their_order_through_a_close() {
    let (sender, readiness) = mpsc::channel();
    let queue = Queue::new(move |ready| sender.send(ready).unwrap());
    queue.submit(1, ready(Ok(10))).unwrap();
    assert!(queue.push("record"));
    assert!(matches!(queue.next(NOW), Event::Finished(1, Ok(10))));
    assert!(matches!(queue.next(NOW), Event::Pushed("record")));
    assert_eq!(readiness.try_iter().collect::<Vec<_>>(), [true, false]);

    assert!(queue.push("last"));
    queue.submit(1, pending()).unwrap();
    queue.close();
    assert!(!queue.push("late"));
    assert!(matches!(queue.next(NOW), Event::Pushed("last")));
    assert!(
        matches!(queue.next(NOW), Event::Finished(1, Err(error)) if error.kind() == ErrorKind::Cancelled)
    );
    assert!(matches!(queue.next(None), Event::Closed));
}

#[test]
fn a_call_that_panics_still_has_its_result() {
    let queue = Queue::<(), ()>::new(|_| {});
    queue.submit(1, async { panic!("on purpose") }).unwrap();
    assert!(matches!(queue.next(NOW), Event::Finished(1, Err(_))));
    assert!(matches!(queue.next(NOW), Event::Empty));
}
