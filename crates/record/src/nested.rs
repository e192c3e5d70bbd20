//! Paths into a field that is an object or an array.

use weighbridge_json::Scanner;

/// The JSON at `path` within `json`. A path is keys and positions, joined by dots. A key may have dots of
/// its own, as a model's name does, so each dot is tried as the end of the first step.
///
/// In `{"gpt-5.1":[7,8]}`, the path `gpt-5.1.0` gives `7`.
pub(crate) fn descend<'a>(json: &'a str, path: &str) -> Option<&'a str> {
    child(json, path).or_else(|| {
        path.match_indices('.').find_map(|(dot, _)| descend(child(json, &path[..dot])?, &path[dot + 1..]))
    })
}

/// An object's member by its key, or an array's item by its position from 0.
fn child<'a>(json: &'a str, step: &str) -> Option<&'a str> {
    if !json.starts_with('[') {
        return weighbridge_json::member(json, step);
    }
    let position: usize = step.parse().ok()?;
    let mut items = Vec::new();
    Scanner::new(json).array(|scanner| scanner.raw().map(|item| items.push(item))).ok()?;
    items.get(position).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_goes_through_keys_with_dots_and_through_arrays() {
        let json = r#"{"gpt-5":1,"gpt-5.1":[7,{"a":8}]}"#;
        assert_eq!(descend(json, "gpt-5.1.0"), Some("7"));
        assert_eq!(descend(json, "gpt-5.1.1.a"), Some("8"));
        assert_eq!(descend(json, "gpt-5.1.2"), None);
        assert_eq!(descend(json, "gpt-5.a"), None);
    }
}
