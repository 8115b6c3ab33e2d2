//! The queue alone, with a receiver that sleeps whenever it may.

use core::cell::Cell;
use core::model::{assert_may_free, spawn};
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::explore;
use crate::raw::{Link, MpscQueue, Ptr, has};
use crate::sys::{futex, thread};

#[derive(Default)]
struct Item {
    link: Link,
    content: Cell<usize>,
}
has!(Item: Link = link);

struct Receiver {
    queue: MpscQueue<Item>,
    wakes: AtomicU32,
}
has!(Receiver: MpscQueue<Item> = queue);

impl Ptr<Receiver> {
    fn send(self, item: Ptr<Item>, content: usize) {
        item.content.set(content);
        if let Some(_waking) = self.part::<MpscQueue<Item>>().push(item) {
            self.wakes.fetch_add(1, Release);
            futex::wake_one(&self.wakes);
        }
    }

    fn await_wakes(self, count: u32) {
        while self.wakes.fetch_add(0, Acquire) < count {
            futex::wait(&self.wakes, count - 1, None);
        }
    }

    /// Receives `count` items, freeing each at once, and then frees the queue.
    fn receive(self, count: usize) -> Vec<usize> {
        let mut contents = Vec::new();
        // A new queue is armed.
        let mut armings = 1;
        loop {
            self.await_wakes(armings);
            self.queue.drain(|item| {
                contents.push(item.content.get());
                assert_may_free(&*item);
            });
            if contents.len() == count {
                break;
            }
            armings += u32::from(self.queue.arm());
        }
        while self.queue.is_being_woken() {
            thread::yield_now();
        }
        assert_eq!(self.wakes.load(Relaxed), armings, "each arming gets exactly one wake-up");
        assert_may_free(&*self);
        contents
    }
}

/// Starts a thread for each list of contents, and returns the contents in the order received.
fn exchange(senders: &[&'static [usize]]) -> Vec<usize> {
    let receiver = Ptr::leak(Receiver { queue: MpscQueue::new(), wakes: AtomicU32::new(0) });
    let items = [(); 3].map(|()| Ptr::leak(Item::default()));
    let send_all = |contents: &'static [usize]| {
        spawn(move || contents.iter().for_each(|&n| receiver.send(items[n], n)))
    };
    let threads: Vec<_> = senders.iter().copied().map(send_all).collect();
    let contents = receiver.receive(senders.concat().len());
    threads.into_iter().for_each(|thread| thread.join().unwrap());
    contents
}

#[test]
fn one_senders_items_arrive_in_order() {
    explore(Some(4), || assert_eq!(exchange(&[&[0, 1, 2]]), [0, 1, 2]));
}

#[test]
fn rival_senders_lose_nothing_and_only_one_wakes() {
    explore(Some(2), || {
        let contents = exchange(&[&[0, 1], &[2]]);
        assert!(matches!(contents[..], [2, 0, 1] | [0, 2, 1] | [0, 1, 2]), "{contents:?}");
    });
}
