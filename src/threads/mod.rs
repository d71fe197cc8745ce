//! Which Pi instance has which Telegram thread.
//!
//! [`table::Threads`] is what a thread file says, and [`store::Store`] keeps one in step with its file.
//! Provisioning awaits the Bot API, so it is in `js/threads`.

mod edit;
pub mod entries;
mod merge;
pub mod names;
pub mod owner;
pub mod record;
pub mod recovery;
mod slots;
pub mod store;
pub mod table;
pub mod thread_file;
