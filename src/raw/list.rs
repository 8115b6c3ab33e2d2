//! An intrusive, circular, doubly linked list.
//!
//! The caller owns the items, so joining a list must not allocate, and a callback may stop any
//! handle, so leaving one must not need to know which list that is.

use core::cell::Cell;
use core::marker::{PhantomData, PhantomPinned};

use super::{Has, Ptr};

/// Up to this many items are sorted by insertion, for `timer_stop_start` among a handful.
const SHORT: usize = 8;

/// An item's place in a list. `Role` tells apart the links of an item that has several.
#[repr(C)]
pub struct Link<Role = ()> {
    pub(super) next: Cell<Option<Ptr<Self>>>,
    prev: Cell<Option<Ptr<Self>>>,
    role: PhantomData<Role>,
    /// Neighbours write here through pointers of their own, so no `&mut` may claim to be unique.
    _pinned: PhantomPinned,
}

impl<Role> Link<Role> {
    pub const fn new() -> Self {
        Self {
            next: Cell::new(None),
            prev: Cell::new(None),
            role: PhantomData,
            _pinned: PhantomPinned,
        }
    }

    pub fn is_linked(&self) -> bool {
        self.prev.get().is_some()
    }

    /// Leaves the list that this is in, if any. Returns whether that made the list empty.
    pub fn unlink(&self) -> bool {
        let Some(prev) = self.prev.take() else { return false };
        let Some(next) = self.next.take() else { return false };
        join(prev, next);
        prev == next
    }
}

impl<Role> Default for Link<Role> {
    fn default() -> Self {
        Self::new()
    }
}

fn join<Role>(prev: Ptr<Link<Role>>, next: Ptr<Link<Role>>) {
    prev.next.set(Some(next));
    next.prev.set(Some(prev));
}

/// A list of `T`. It may be moved only before its first use.
#[repr(C)]
pub struct List<T, Role = ()> {
    /// Null links stand for links to the head itself, so that a new list needs no address.
    head: Link<Role>,
    items: PhantomData<Ptr<T>>,
}

impl<T, Role> Default for List<T, Role> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T, Role> List<T, Role> {
    pub const fn new() -> Self {
        Self { head: Link::new(), items: PhantomData }
    }

    pub fn is_empty(&self) -> bool {
        self.front_link() == self.end()
    }

    /// Moves all of `other` to the back of this list.
    pub fn append(&self, other: &Self) {
        if !other.is_empty() {
            join(self.back_link(), other.front_link());
            join(other.back_link(), self.end());
            join(other.end(), other.end());
        }
    }

    /// Empties the list without touching its items, whose memory may be gone.
    pub fn forget_items(&self) {
        join(self.end(), self.end());
    }

    /// # Safety
    ///
    /// Every item is part of a `Container`.
    pub unsafe fn cast<Container>(&self) -> &List<Container, Role> {
        // SAFETY: the type of the items is no part of the layout.
        unsafe { &*core::ptr::from_ref(self).cast() }
    }

    fn end(&self) -> Ptr<Link<Role>> {
        // SAFETY: only items keep this pointer, and a list that has any stays in place (rule 4).
        unsafe { Ptr::from_ref(&self.head) }
    }

    fn front_link(&self) -> Ptr<Link<Role>> {
        self.head.next.get().unwrap_or(self.end())
    }

    fn back_link(&self) -> Ptr<Link<Role>> {
        self.head.prev.get().unwrap_or(self.end())
    }
}

impl<T: Has<Link<Role>>, Role> List<T, Role> {
    pub fn front(&self) -> Option<Ptr<T>> {
        self.item(self.front_link())
    }

    pub fn back(&self) -> Option<Ptr<T>> {
        self.item(self.back_link())
    }

    /// The item after `item`, which is in this list.
    pub fn after(&self, item: Ptr<T>) -> Option<Ptr<T>> {
        self.item(item.part::<Link<Role>>().next.get()?)
    }

    pub fn push_front(&self, item: Ptr<T>) {
        Self::insert(self.end(), item, self.front_link());
    }

    pub fn push_back(&self, item: Ptr<T>) {
        Self::insert(self.back_link(), item, self.end());
    }

    pub fn pop_front(&self) -> Option<Ptr<T>> {
        let item = self.front()?;
        item.part::<Link<Role>>().unlink();
        Some(item)
    }

    /// The items, front to back. Only the one just yielded may leave the list meanwhile.
    pub fn iter(&self) -> impl Iterator<Item = Ptr<T>> {
        let mut next = self.front();
        core::iter::from_fn(move || next.inspect(|&item| next = self.after(item)))
    }

    /// Removes and visits each item that is in the list now. `visit` may change the list freely:
    /// an item that it removes is not visited, and one that it adds waits for the next time.
    pub fn drain(&self, mut visit: impl FnMut(Ptr<T>)) {
        if self.is_empty() {
            return;
        }
        let batch = Self::new();
        batch.append(self);
        while let Some(item) = batch.pop_front() {
            visit(item);
        }
    }

    /// Takes `items` out of their lists, and then visits them as [`List::drain`] does.
    pub fn drain_items(items: impl Iterator<Item = Ptr<T>>, visit: impl FnMut(Ptr<T>)) {
        let batch = Self::new();
        for item in items {
            item.part::<Link<Role>>().unlink();
            batch.push_back(item);
        }
        batch.drain(visit);
    }

    /// Like [`List::drain`], but each item is back in the list by the time that it is visited.
    pub fn cycle(&self, mut visit: impl FnMut(Ptr<T>)) {
        self.drain(|item| {
            self.push_back(item);
            visit(item);
        });
    }

    /// A stable merge sort, which takes one pass over a list that is in order already.
    pub fn sort_by_key<Key: Ord>(&self, key: impl Fn(Ptr<T>) -> Key + Copy) {
        if self.iter().nth(SHORT).is_none() {
            return self.insertion_sort(key);
        }
        if self.iter().is_sorted_by_key(key) {
            return;
        }
        let (left, right) = (Self::new(), Self::new());
        for item in self.iter().take(self.iter().count() / 2) {
            item.part::<Link<Role>>().unlink();
            left.push_back(item);
        }
        right.append(self);
        left.sort_by_key(key);
        right.sort_by_key(key);
        while let (Some(a), Some(b)) = (left.front(), right.front()) {
            let least = if key(a) <= key(b) { a } else { b };
            least.part::<Link<Role>>().unlink();
            self.push_back(least);
        }
        self.append(&left);
        self.append(&right);
    }

    fn insertion_sort<Key: Ord>(&self, key: impl Fn(Ptr<T>) -> Key) {
        let before = |item: Ptr<T>| self.item(item.part::<Link<Role>>().prev.get()?);
        for item in self.iter() {
            let greater = core::iter::successors(before(item), |it| before(*it));
            if let Some(next) = greater.take_while(|it| key(*it) > key(item)).last() {
                item.part::<Link<Role>>().unlink();
                Self::insert(before(next).map_or(self.end(), Ptr::part), item, next.part());
            }
        }
    }

    fn insert(prev: Ptr<Link<Role>>, item: Ptr<T>, next: Ptr<Link<Role>>) {
        debug_assert!(!item.part::<Link<Role>>().is_linked());
        join(prev, item.part());
        join(item.part(), next);
    }

    fn item(&self, link: Ptr<Link<Role>>) -> Option<Ptr<T>> {
        // SAFETY: every link but the head was inserted as part of a `T`.
        (link != self.end()).then(|| unsafe { link.container_of() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::raw::has;

    struct Item {
        id: usize,
        link: Link,
    }
    has!(Item: Link = link);

    #[test]
    fn behaves_like_two_vectors() {
        let mut random = fastrand::Rng::with_seed(2);
        let items: Vec<_> = (0..40).map(|id| Ptr::leak(Item { id, link: Link::new() })).collect();
        let lists = [List::<Item>::new(), List::new()];
        let mut models = [Vec::<usize>::new(), Vec::new()];
        for _ in 0..50_000 {
            let (item, side) = (items[random.usize(..items.len())], random.usize(..2));
            let emptied = models.iter().any(|model| model == &[item.id]);
            assert_eq!(item.link.unlink(), emptied);
            models.iter_mut().for_each(|model| model.retain(|&id| id != item.id));
            let (list, model) = (&lists[side], &mut models[side]);
            match random.u8(..20) {
                0 => {
                    list.append(&lists[1 - side]);
                    let moved = core::mem::take(&mut models[1 - side]);
                    models[side].extend(moved);
                }
                1 => {
                    list.sort_by_key(|item| item.id % 7);
                    model.sort_by_key(|id| id % 7);
                }
                2 => {
                    let expected = (!model.is_empty()).then(|| model.remove(0));
                    assert_eq!(list.pop_front().map(|item| item.id), expected);
                }
                3..10 => {
                    list.push_front(item);
                    model.insert(0, item.id);
                }
                _ => {
                    list.push_back(item);
                    model.push(item.id);
                }
            }
            for (list, model) in lists.iter().zip(&models) {
                assert_eq!(&list.iter().map(|item| item.id).collect::<Vec<_>>(), model);
                assert_eq!(list.back().map(|item| item.id), model.last().copied());
            }
        }
    }
}
