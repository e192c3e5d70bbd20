//! When two paths in transcripts are the same, and which project a folder belongs to.
//!
//! A transcript may come from another machine, so only the text of a path is used, and never the disk.

use std::borrow::Cow;

const SEPARATORS: [char; 2] = ['/', '\\'];
/// What Windows puts before a path that it has resolved.
pub const VERBATIM_PREFIX: &str = r"\\?\";
/// Where Cygwin, WSL and Git Bash show Windows' drives.
const DRIVE_MOUNTS: [&str; 3] = ["/cygdrive/", "/mnt/", "/"];

/// Whether `path` starts with a drive or a network share, as `C:\code` and `\\server\code` do.
pub fn is_windows(path: &str) -> bool {
    match path.as_bytes() {
        [drive, b':'] | [drive, b':', b'/' | b'\\', ..] => drive.is_ascii_alphabetic(),
        bytes => bytes.starts_with(br"\\"),
    }
}

/// The one spelling of a path that was written while working in `folder`, which may be empty.
///
/// `.`, `..` and spare separators go, and a Windows path gets a capital drive letter and backslashes. A
/// relative path stays relative. In the folder `C:\app`, `c:/app/lib/../x.ts` and Git Bash's `/c/app/x.ts`
/// are both `C:\app\x.ts`. In the folder `/app`, `/c/app/x.ts` is itself.
pub fn normalized<'a>(path: &'a str, folder: &str) -> Cow<'a, str> {
    if is_windows(path) {
        return normalized_on_windows(path).into();
    }
    if is_windows(folder)
        && let Some(on_drive) = from_drive_mount(path)
    {
        return normalized_on_windows(&on_drive).into();
    }
    // On Unix a backslash is part of a name.
    let has_windows_separators = is_windows(folder) || (!folder.starts_with('/') && path.contains('\\'));
    if has_windows_separators && !path.is_empty() && !path.starts_with('/') {
        return normalized_on_windows(path).into();
    }
    let names = path.strip_prefix('/').unwrap_or(path);
    let has_spare_name = || names.split('/').any(|name| matches!(name, "" | "." | ".."));
    if names.is_empty() || !may_have_spare_name(names) || !has_spare_name() {
        return path.into();
    }
    let root = &path[..path.len() - names.len()];
    joined(root, names.split('/'), "/").into()
}

/// Whether any of the `names` between slashes is empty or starts with a dot. With no early exit, the compiler
/// checks many bytes at once.
fn may_have_spare_name(names: &str) -> bool {
    let pairs = names.bytes().zip(names.as_bytes().get(1..).unwrap_or_default());
    names.starts_with(['/', '.'])
        || names.ends_with('/')
        || pairs
            .fold(false, |found, (byte, &next)| found | ((byte == b'/') & ((next == b'/') | (next == b'.'))))
}

fn normalized_on_windows(path: &str) -> String {
    let verbatim = path.strip_prefix(VERBATIM_PREFIX);
    if let Some(share) = verbatim.and_then(|path| path.strip_prefix(r"UNC\")) {
        return joined(r"\\", share.split(SEPARATORS), r"\");
    }
    let path = verbatim.unwrap_or(path);
    if path.starts_with(r"\\") {
        return joined(r"\\", path.split(SEPARATORS), r"\");
    }
    if is_windows(path) {
        let root = format!(r"{}\", path[..2].to_ascii_uppercase());
        return joined(&root, path[2..].split(SEPARATORS), r"\");
    }
    let root = if path.starts_with('\\') { r"\" } else { "" };
    joined(root, path.split(SEPARATORS), r"\")
}

/// `c:/app` for `/c/app`.
fn from_drive_mount(path: &str) -> Option<String> {
    let mounted = DRIVE_MOUNTS.iter().find_map(|mount| path.strip_prefix(mount))?;
    let (drive, rest) = mounted.split_once('/').unwrap_or((mounted, ""));
    Some(format!("{drive}:/{rest}")).filter(|path| drive.len() == 1 && is_windows(path))
}

/// `names` under `root`, with `.` and `..` worked out. The root of a relative path is empty.
fn joined<'a>(root: &str, names: impl Iterator<Item = &'a str>, separator: &str) -> String {
    let mut kept: Vec<&str> = Vec::new();
    for name in names {
        // `~` and a variable stand for any number of folders.
        let can_go_up = kept.last().is_some_and(|last| *last != ".." && !last.starts_with(['~', '$', '%']));
        match name {
            "" | "." => {}
            ".." if can_go_up => kept.truncate(kept.len() - 1),
            ".." if kept.is_empty() && !root.is_empty() => {}
            _ => kept.push(name),
        }
    }
    if root.is_empty() && kept.is_empty() {
        return ".".into();
    }
    format!("{root}{}", kept.join(separator))
}

/// `path` as seen from outside `folder`, which may be empty: `b` under `a` is `a/b`, and `/b` is itself.
pub fn under<'a>(folder: &str, path: &'a str) -> Cow<'a, str> {
    let is_absolute = path.starts_with(['/', '~']) || is_windows(path);
    if is_absolute || folder.is_empty() { path.into() } else { format!("{folder}/{path}").into() }
}

/// Text that is equal for two paths when they name the same file, each from its working `folder`.
/// It is for comparing and not for showing: Windows ignores case, so its paths come out in lower case.
pub fn identity<'a>(path: &'a str, folder: &str) -> Cow<'a, str> {
    let whole: Cow<str> = match under(folder, path) {
        Cow::Borrowed(path) => normalized(path, folder),
        Cow::Owned(path) => normalized(&path, folder).into_owned().into(),
    };
    if is_windows(&whole) { whole.to_lowercase().into() } else { whole }
}

/// The project of a session that started in `folder`: that folder, or for a worktree its repository.
///
/// `/code/shop/.claude/worktrees/fix-cart` gives `/code/shop`. Where an agent keeps worktrees in a folder of
/// its own, the path has only the repository's name: `~/.codex/worktrees/1f3a/shop` gives
/// `~/.codex/worktrees/shop`, so that they are one project with that name.
pub fn project_of(folder: &str) -> Cow<'_, str> {
    let folder = normalized(folder, "");
    if !folder.contains("worktrees") && !folder.contains("conductor") {
        return folder;
    }
    let separator = if is_windows(&folder) { r"\" } else { "/" };
    let names: Vec<&str> = folder.split(separator).collect();
    let repository = (1..names.len()).find_map(|at| repository_of(&names[..at], &names[at..]));
    repository.map(|names| names.join(separator)).map_or(folder, Cow::Owned)
}

/// The folders of a repository's path, if `rest` starts with a place for worktrees, in the folder `parent`.
fn repository_of<'a>(parent: &[&'a str], rest: &[&'a str]) -> Option<Vec<&'a str>> {
    let ending: &[&str] = match *rest {
        [".codex", "worktrees", _, repository, ..] => &[".codex", "worktrees", repository],
        [".cursor" | ".windsurf", "worktrees", _, _, ..] | ["conductor", "workspaces", _, _, ..] => {
            &rest[..3]
        }
        [".claude-worktrees", _, _, ..] => &rest[..2],
        [".claude" | ".gemini" | ".qwen", "worktrees", _, ..] | [".worktrees" | ".conductor", _, ..] => {
            return (!is_home_or_root(parent)).then(|| parent.to_vec());
        }
        [folder, worktree, ..] => &[repository_beside(folder, worktree)?],
        _ => return None,
    };
    Some([parent, ending].concat())
}

/// The `shop` of `shop.worktrees/fix`, `shop__worktrees/fix` or `shop-worktrees/shop-fix`.
fn repository_beside<'a>(folder: &'a str, worktree: &str) -> Option<&'a str> {
    let by_tool = folder.strip_suffix(".worktrees").or_else(|| folder.strip_suffix("__worktrees"));
    // A folder such as `my-worktrees` may hold those of any repository.
    let by_hand = folder.strip_suffix("-worktrees").filter(|name| worktree.starts_with(name));
    by_tool.or(by_hand).filter(|name| !name.is_empty())
}

/// Worktrees that are kept in such a folder may be of any repository.
fn is_home_or_root(names: &[&str]) -> bool {
    matches!(names, [_] | [_, "root"] | [_, "home" | "Users", _])
}

/// Whether a `name` that a user gave is the path `project` or its last folders, however either is spelt.
///
/// `shop` names `/code/shop`, but not `/workshop`. `code/Shop` and `/c/code/shop` name `C:\code\shop`.
pub fn names_project(name: &str, project: &str) -> bool {
    if name == project {
        return true;
    }
    let mut name = normalized(name, project);
    let mut project = normalized(project, "");
    if is_windows(&project) {
        name = name.to_lowercase().replace('/', r"\").into();
        project = project.to_lowercase().into();
    }
    let Some(parent) = project.strip_suffix(&*name) else { return false };
    !name.is_empty() && (parent.is_empty() || parent.ends_with(SEPARATORS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_path_has_one_spelling() {
        for path in
            [r"c:\app\x", "C:/app//x/", r"C:\app\.\lib/..\x", "/c/app/x", "/mnt/c/app/x", r"\\?\C:\app\x"]
        {
            assert_eq!(normalized(path, "c:/app"), r"C:\app\x", "{path}");
        }
        assert_eq!(normalized("./lib/x", r"C:\app"), r"lib\x");
        assert_eq!(normalized(r"\\?\UNC\host\share/x", ""), r"\\host\share\x");
        assert_eq!(normalized("/tmp/x", r"C:\app"), "/tmp/x");
    }

    #[test]
    fn a_unix_path_loses_only_dots_and_spare_slashes() {
        for path in ["/c/app", r"a\b", "../../a", "~/../a", "$OUT/../a", "/", ".", ""] {
            assert_eq!(normalized(path, "/app"), path);
        }
        assert_eq!(normalized("/../a//b/./../c/", "/app"), "/a/c");
    }

    #[test]
    fn case_tells_files_apart_only_on_unix() {
        assert_eq!(identity("../Lib/X.ts", r"c:\app\src"), identity(r"C:\app\lib\x.ts", ""));
        assert_eq!(identity("../x", "/app/src"), "/app/x");
        assert_ne!(identity("X", "/app"), identity("x", "/app"));
    }

    #[test]
    fn a_worktree_belongs_to_its_repository() {
        for (folder, project) in [
            ("/w/shop/.claude/worktrees/a/.claude/worktrees/b", "/w/shop"),
            ("c:/w/shop/.claude/worktrees/a/src", r"C:\w\shop"),
            ("/w/shop/.worktrees/me/fix", "/w/shop"),
            ("/w/shop.worktrees/fix", "/w/shop"),
            ("/w/shop-worktrees/shop-2", "/w/shop"),
            ("/home/me/.codex/worktrees/1f3a/shop", "/home/me/.codex/worktrees/shop"),
            ("/home/me/.cursor/worktrees/shop/abc", "/home/me/.cursor/worktrees/shop"),
        ] {
            assert_eq!(project_of(folder), project);
            assert_eq!(project_of(project), project);
        }
    }

    #[test]
    fn a_folder_that_does_not_tell_its_repository_is_its_own_project() {
        for folder in
            ["/home/me/.worktrees/fix", "/w/git-worktrees/fix", "/w/worktrees/fix", "/w/a/.worktrees"]
        {
            assert_eq!(project_of(folder), folder);
        }
    }

    #[test]
    fn a_project_is_named_by_whole_folders() {
        for name in ["shop", "Code/Shop/", r"c:\code\shop", "/c/code/shop"] {
            assert!(names_project(name, r"C:\code\shop"), "{name}");
        }
        for name in ["hop", "Shop", "code", "/shop", "", "/"] {
            assert!(!names_project(name, "/code/shop"), "{name}");
        }
    }
}
