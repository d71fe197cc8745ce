use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::SystemInformation::GetTickCount64;
use windows_sys::Win32::System::Threading::{
    GetProcessTimes, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE, WaitForSingleObject,
};

use super::{Birth, FileKind, KernelLock, Links, Process, Sharing, Stamp, Volume, now_ms};

/// A folder cannot be renamed while a file in it is open, and Node cannot replace an open file.
pub const OPEN_FILES_CAN_MOVE: bool = false;

/// The name that Node gives this error: the file errors of libuv's `uv_translate_sys_error`.
pub fn error_code(error: &io::Error) -> String {
    let name = match error.raw_os_error().map_or(ERROR_INVALID_PARAMETER, |code| code as u32) {
        ERROR_FILE_NOT_FOUND | ERROR_PATH_NOT_FOUND | ERROR_INVALID_NAME | ERROR_INVALID_DRIVE => "ENOENT",
        ERROR_BAD_PATHNAME | ERROR_DIRECTORY | ERROR_INVALID_REPARSE_DATA => "ENOENT",
        // std reports a file that is being deleted apart; to libuv it is access denied.
        ERROR_ACCESS_DENIED | ERROR_PRIVILEGE_NOT_HELD | ERROR_DELETE_PENDING => "EPERM",
        ERROR_CANT_ACCESS_FILE | ERROR_ELEVATION_REQUIRED => "EACCES",
        ERROR_SHARING_VIOLATION | ERROR_LOCK_VIOLATION => "EBUSY",
        ERROR_ALREADY_EXISTS | ERROR_FILE_EXISTS => "EEXIST",
        ERROR_DIR_NOT_EMPTY => "ENOTEMPTY",
        ERROR_DISK_FULL | ERROR_HANDLE_DISK_FULL | ERROR_CANNOT_MAKE => "ENOSPC",
        ERROR_WRITE_PROTECT => "EROFS",
        ERROR_NOT_SAME_DEVICE => "EXDEV",
        ERROR_TOO_MANY_OPEN_FILES => "EMFILE",
        ERROR_FILENAME_EXCED_RANGE => "ENAMETOOLONG",
        ERROR_CANT_RESOLVE_FILENAME => "ELOOP",
        ERROR_NOT_ENOUGH_MEMORY | ERROR_OUTOFMEMORY => "ENOMEM",
        ERROR_INVALID_FUNCTION => "EISDIR",
        ERROR_INVALID_PARAMETER => "EINVAL",
        ERROR_CRC | ERROR_IO_DEVICE | ERROR_DISK_CORRUPT => "EIO",
        _ => "UNKNOWN",
    };
    name.to_owned()
}

fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

/// Windows counts in steps of 100 ns from 1601.
fn to_unix_ns(file_time: i64) -> i128 {
    (i128::from(file_time) - 116_444_736_000_000_000) * 100
}

fn open_with(options: &mut OpenOptions, path: &Path, links: Links) -> io::Result<File> {
    let no_follow = if links == Links::Refuse { FILE_FLAG_OPEN_REPARSE_POINT } else { 0 };
    options.custom_flags(FILE_FLAG_BACKUP_SEMANTICS | no_follow).open(path)
}

pub fn own_user() -> u32 {
    0
}

pub fn stamp_path(path: &Path, links: Links) -> io::Result<Stamp> {
    stamp_file(&open_with(OpenOptions::new().access_mode(FILE_READ_ATTRIBUTES), path, links)?)
}

/// std has the file's index, link count and change time only on nightly.
pub fn stamp_file(file: &File) -> io::Result<Stamp> {
    let (mut identity, mut times) = (BY_HANDLE_FILE_INFORMATION::default(), FILE_BASIC_INFO::default());
    let (handle, size) = (file.as_raw_handle(), size_of::<FILE_BASIC_INFO>() as u32);
    // SAFETY: `file` keeps the handle open, and each call fills a structure of the type it asks for.
    let succeeded = unsafe {
        GetFileInformationByHandle(handle, &mut identity) != 0
            && GetFileInformationByHandleEx(handle, FileBasicInfo, (&raw mut times).cast(), size) != 0
    };
    if !succeeded {
        return Err(io::Error::last_os_error());
    }
    let has = |attribute| identity.dwFileAttributes & attribute != 0;
    // Cloud folders also use reparse points; std knows which of them are links.
    let kind = if has(FILE_ATTRIBUTE_REPARSE_POINT) && file.metadata()?.is_symlink() {
        FileKind::Link
    } else if has(FILE_ATTRIBUTE_DIRECTORY) {
        FileKind::Directory
    } else {
        FileKind::Regular
    };
    Ok(Stamp {
        kind,
        device: identity.dwVolumeSerialNumber.into(),
        inode: join(identity.nFileIndexHigh, identity.nFileIndexLow),
        size: join(identity.nFileSizeHigh, identity.nFileSizeLow),
        links: identity.nNumberOfLinks.into(),
        is_private: true,
        user: own_user(),
        modified_ns: to_unix_ns(times.LastWriteTime),
        // FAT keeps no change time.
        changed_ns: to_unix_ns(if times.ChangeTime == 0 { times.LastWriteTime } else { times.ChangeTime }),
    })
}

pub fn open_to_read(path: &Path, links: Links) -> io::Result<File> {
    open_with(OpenOptions::new().read(true), path, links)
}

pub fn open_to_write(path: &Path) -> io::Result<File> {
    open_with(OpenOptions::new().write(true), path, Links::Refuse)
}

/// Of several processes that rename one file at once, only one succeeds. An ordinary rename opens the file
/// and then renames whatever it has open, so two can both succeed. This one shares the right to do so with nobody.
pub fn rename_exclusively(from: &Path, to: &Path) -> io::Result<()> {
    let share = FILE_SHARE_READ | FILE_SHARE_WRITE;
    let file = open_with(OpenOptions::new().access_mode(DELETE).share_mode(share), from, Links::Refuse)?;
    let to = std::path::absolute(to)?;
    // This prefix lifts the limit on the length of a path that starts with a drive letter.
    let prefix = if to.as_os_str().as_encoded_bytes().starts_with(b"\\") { "" } else { r"\\?\" };
    let name: Vec<u16> = prefix.encode_utf16().chain(to.as_os_str().encode_wide()).collect();
    let size = size_of::<FILE_RENAME_INFO>() + size_of_val(name.as_slice());
    let mut buffer = vec![0_u64; size.div_ceil(8)];
    let request = buffer.as_mut_ptr().cast::<FILE_RENAME_INFO>();
    // SAFETY: the buffer is zeroed and aligned, and has room for the structure, the name and a closing NUL.
    // `file` keeps the handle open.
    let is_renamed = unsafe {
        (*request).FileNameLength = size_of_val(name.as_slice()) as u32;
        name.as_ptr().copy_to_nonoverlapping((&raw mut (*request).FileName).cast(), name.len());
        SetFileInformationByHandle(file.as_raw_handle(), FileRenameInfo, request.cast(), size as u32) != 0
    };
    if is_renamed { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Sets the modification time, which is counted from the epoch.
pub fn set_folder_time(path: &Path, time: Duration) -> io::Result<()> {
    open_with(OpenOptions::new().access_mode(FILE_WRITE_ATTRIBUTES), path, Links::Refuse)?
        .set_modified(UNIX_EPOCH + time)
}

pub fn create_private_file(path: &Path) -> io::Result<File> {
    File::create_new(path)
}

pub fn directory_builder(_private: bool) -> DirBuilder {
    DirBuilder::new()
}

/// A lock needs an open file, which would stop the guard's folder from being renamed.
pub fn try_lock(_file: &File, _sharing: Sharing) -> KernelLock {
    KernelLock::Unsupported
}

pub fn flush(file: &File) -> io::Result<()> {
    file.sync_data()
}

/// `FlushFileBuffers` needs a handle with write access, also for a folder.
pub fn flush_folder(path: &Path) -> io::Result<()> {
    open_with(OpenOptions::new().write(true), path, Links::Follow)?.sync_all()
}

/// The SMB client answers from a cache of file information. Only a remote file has a protocol.
pub fn volume(file: &File, _device: u64) -> Volume {
    let (handle, size) = (file.as_raw_handle(), size_of::<FILE_REMOTE_PROTOCOL_INFO>() as u32);
    let mut protocol =
        FILE_REMOTE_PROTOCOL_INFO { StructureVersion: 2, StructureSize: size as u16, ..Default::default() };
    // SAFETY: `file` keeps the handle open, and the call fills a structure of the type it asks for.
    let is_remote = unsafe {
        GetFileInformationByHandleEx(handle, FileRemoteProtocolInfo, (&raw mut protocol).cast(), size) != 0
    };
    Volume { is_local: !is_remote, moves_folders_safely: !is_remote, ..Volume::default() }
}

pub fn boot_time_ms() -> Option<f64> {
    // SAFETY: the call takes nothing and cannot fail.
    Some(now_ms() - unsafe { GetTickCount64() } as f64)
}

/// A process's creation time is unique across boots on Windows, so no real boot id is needed. This constant
/// only tells a Windows process from one in WSL.
pub fn boot_id() -> Option<String> {
    Some("windows".to_owned())
}

pub fn pid_namespace() -> Option<String> {
    None
}

pub(super) fn find_process(pid: i32) -> Process {
    // SAFETY: the call takes only numbers.
    let raw = unsafe { OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | PROCESS_SYNCHRONIZE, 0, pid as u32) };
    if raw.is_null() {
        let is_unused = io::Error::last_os_error().raw_os_error() == Some(ERROR_INVALID_PARAMETER as i32);
        return if is_unused { Process::Gone } else { Process::Unknown };
    }
    // SAFETY: the handle was just opened, and nothing else owns it.
    let process = unsafe { OwnedHandle::from_raw_handle(raw) };
    // SAFETY: `process` is open. A process that has exited lives on while anyone holds a handle to it.
    if unsafe { WaitForSingleObject(process.as_raw_handle(), 0) } == WAIT_OBJECT_0 {
        return Process::Gone;
    }
    let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: `process` is open, and each pointer is to a FILETIME of our own.
    if unsafe { GetProcessTimes(process.as_raw_handle(), &mut created, &mut exited, &mut kernel, &mut user) }
        == 0
    {
        return Process::Unknown;
    }
    let created = join(created.dwHighDateTime, created.dwLowDateTime);
    Process::Running(Birth {
        identity: format!("win32:{created}"),
        is_stopped: false,
        started_ms: to_unix_ns(created as i64) as f64 / 1e6,
    })
}
