//! Finds the file that a call names, from the folder in which the agent works.

use std::path::{Path, PathBuf};

use weighbridge_record::paths;

/// The folder that a call's relative paths start from.
pub struct WorkingFolder(String);

impl WorkingFolder {
    /// The folder that an event gives as its `cwd`.
    pub fn new(cwd: &str) -> Self {
        if !cfg!(windows) {
            return WorkingFolder(cwd.into());
        }
        // The folder may be in Git Bash's spelling too, which is understood from any drive.
        let folder = paths::normalized(cwd, "C:");
        let whole = std::path::absolute(&*folder).unwrap_or_default();
        WorkingFolder(whole.to_string_lossy().into())
    }

    /// Where `path` leads. In `C:\app`, both `src/a.rs` and Git Bash's `/c/app/src/a.rs` are `C:\app\src\a.rs`.
    ///
    /// On Windows it gives `None` for a path such as `/tmp/a`, whose place only Git Bash knows, and for one
    /// on a network share outside this folder. To open that would sign in to its server with the user's
    /// credentials, before the user has been asked about the call.
    pub fn locate(&self, path: &str) -> Option<PathBuf> {
        let folder = &self.0;
        if !paths::is_windows(folder) {
            return Some(Path::new(folder).join(path));
        }
        let whole = if path.starts_with('\\') { path.into() } else { paths::under(folder, path) };
        let whole = paths::normalized(&whole, folder);
        let is_on_a_drive = paths::is_windows(&whole) && !whole.starts_with('\\');
        let is_inside = whole.starts_with(&format!(r"{}\", paths::normalized(folder, "")));
        (is_on_a_drive || is_inside).then(|| PathBuf::from(&*whole))
    }

    /// The first file that `word` matches, if it has wildcards.
    pub fn first_match(&self, word: &str) -> Option<PathBuf> {
        if !word.contains(['*', '?', '[']) {
            return None;
        }
        // To a shell `**` is `*`. The glob crate would walk the whole tree.
        let mut word = word.to_owned();
        while word.contains("**") {
            word = word.replace("**", "*");
        }
        let pattern = WorkingFolder(glob::Pattern::escape(&self.0)).locate(&word)?;
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let matches = glob::glob_with(pattern.to_str()?, options).ok()?;
        matches.flatten().next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn git_bash_and_windows_spellings_lead_to_one_file() {
        let folder = WorkingFolder::new(r"C:\app");
        for path in ["/c/app/src/a.rs", "c:/app/src/a.rs", r"C:\\app\\src\\a.rs", r".\src\a.rs", "src/a.rs"] {
            assert_eq!(folder.locate(path), Some(r"C:\app\src\a.rs".into()), "{path}");
        }
    }

    #[test]
    fn no_server_is_reached_but_the_one_that_the_agent_works_on() {
        let folder = WorkingFolder::new(r"\\files\code");
        assert_eq!(folder.locate("a.rs"), Some(r"\\files\code\a.rs".into()));
        for path in [r"\\other\code\a", "//other/code/a", r"\\?\UNC\other\code\a", "../../other/a", "/tmp/a"]
        {
            assert_eq!(folder.locate(path), None, "{path}");
        }
    }

    #[test]
    #[cfg(unix)]
    fn on_unix_a_folder_with_one_letter_is_no_drive() {
        assert_eq!(WorkingFolder::new("/app").locate(r"/c/a\b"), Some(r"/c/a\b".into()));
    }

    #[test]
    #[cfg(windows)]
    fn the_folder_itself_may_be_in_git_bashs_spelling() {
        assert_eq!(WorkingFolder::new("/d/app").locate("a.rs"), Some(r"D:\app\a.rs".into()));
    }
}
