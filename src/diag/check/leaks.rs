//! File requests that hold memory, from their result until `uv_fs_req_cleanup`.

use super::mistakes::REQUEST_LEAKED;
use super::registry::{Class, Description, Fingerprint, Record, Registry, Stage};
use super::report::{Blame, Finding, Site};
use super::with_registry;
use crate::fs::FsRequest;
use crate::raw::Ptr;
use crate::reactor::Request;
use crate::reactor::probe::Subject;
use crate::sys::memory::MemoryReader;

/// Memory from the heap. A program may free it in some other way, which changes its [`marks`].
#[derive(Clone, Copy)]
pub struct Block {
    address: usize,
    marks: [Option<u64>; 2],
}

/// What `free` changes: glibc's the first word, and musl's the four bytes before it.
fn marks(address: usize) -> [Option<u64>; 2] {
    let mut reader = MemoryReader::default();
    [reader.word(address), reader.word(address - 8).map(|word| word >> 32)]
}

fn block_of(request: Ptr<Request>) -> Option<Block> {
    let address = request.downcast::<FsRequest>()?.owned_block()?;
    Some(Block { address, marks: marks(address) })
}

/// As its callback begins.
pub fn keep_or_forget(registry: &Registry, request: Ptr<Request>, record: Ptr<Record>) {
    let Some(block) = block_of(request) else { return registry.forget(record) };
    registry.unlist(record);
    record.stage.set(Stage::Finished);
    record.block.set(Some(block));
    registry.uncleaned.push_back(record);
}

/// After a synchronous call.
pub fn answered(request: Ptr<Request>) {
    if block_of(request).is_some() {
        with_registry(Site::Noticed, |registry| {
            let description = Description::of(Subject::Request(request));
            let record = registry.add(description, Fingerprint::of_request(request))?;
            keep_or_forget(registry, request, record);
            None
        });
    }
}

/// Reading a listing to its end frees it, though not the path.
pub fn listing_read(request: Ptr<Request>) {
    with_registry(Site::Noticed, |registry| {
        let record = registry.find(Class::Request, request.addr())?;
        if record.block.get()?.address != request.downcast::<FsRequest>()?.path.get().addr() {
            registry.forget(record);
        }
        None
    });
}

/// A finished request may be copied, and the copy cleaned up.
pub fn original_of(registry: &Registry, copy: Ptr<Request>) -> Option<Ptr<Record>> {
    let address = copy.downcast::<FsRequest>()?.owned_block()?;
    registry.uncleaned.iter().find(|it| it.block.get().is_some_and(|it| it.address == address))
}

/// For a request that can no longer be cleaned up.
pub fn check_leak(registry: &Registry, record: Ptr<Record>) -> Option<Finding> {
    let block = record.block.get()?;
    registry.forget(record);
    let is_leaked = marks(block.address) == block.marks;
    REQUEST_LEAKED.about(record).filter(|_| is_leaked)
}

/// A request that is still in place has not leaked: the program merely ended first.
pub fn at_exit() {
    let mut is_done = false;
    while !is_done {
        is_done = true;
        with_registry(Site::Exit, |registry| {
            let (record, reader) = (registry.uncleaned.pop_front()?, &mut MemoryReader::default());
            is_done = false;
            let is_dropped = !record.is_intact(reader) || record.is_on_dead_frame(reader);
            is_dropped.then(|| check_leak(registry, record))?
        });
    }
}
