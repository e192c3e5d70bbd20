//! Paths as labels, where there is room for only their ends.

/// The shortest end of `path` that none of the other `paths` has: `b/mod.rs`, beside `/src/a/mod.rs`.
/// Only an absolute path is shortened: the branch `fix/cache` needs all its name.
pub fn shortened<'p>(path: &'p str, paths: &[String]) -> &'p str {
    // It may be another system's path, so `Path::is_absolute` would not do.
    if !path.starts_with('/') && !path.contains(":\\") {
        return path;
    }
    let ends = path.rmatch_indices(['/', '\\']).map(|(slash, _)| &path[slash..]);
    let is_shared = |end: &str| paths.iter().any(|other| other != path && other.ends_with(end));
    ends.filter(|end| end.len() > 1).find(|end| !is_shared(end)).map_or(path, |end| &end[1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_of_one_name_are_told_apart_by_their_folders() {
        let paths = ["/src/a/mod.rs", "/src/b/mod.rs", "/src/main.rs", "fix/cache"].map(String::from);
        let short: Vec<&str> = paths.iter().map(|path| shortened(path, &paths)).collect();
        assert_eq!(short, ["a/mod.rs", "b/mod.rs", "main.rs", "fix/cache"]);
    }
}
